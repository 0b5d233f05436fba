package daemon

import (
	"strings"
	"testing"
)

func TestDefaultLogsHaveALineForEachActionAndNoOther(t *testing.T) {
	daemon := env.Start(t, quickLease...)
	probe := newProbe(t).await()
	daemon.AwaitState(t, controller, "running", "")
	env.LetLeaderRun(t)
	before := len(daemon.Log())
	probe.flip().await().flip().await()
	env.LetLeaderRun(t)
	log := daemon.Log()[before:]
	if strings.Count(log, "\n") != 2 || strings.Count(log, `"Updated the budget" controller="`+controller+`" key="`+probe.namespace+`/probe"`) != 2 {
		t.Errorf("Two changes and a rest gave:\n%s", log)
	}
}

package plugin

import (
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
)

// Stock's key flags decide about these two controllers, as well as its --controllers does.
func TestTakingOverTheControllersThatNeedAKey(t *testing.T) {
	const signer, tokens = "certificatesigningrequest-signing-controller", "serviceaccount-token-controller"
	const chosen, letGo = "--controllers=csrsigning,serviceaccount-token,csrcleaner", "--controllers=*,-csrsigning,-serviceaccount-token,-csrcleaner"
	install(t, chosen)

	t.Log("Without keys, Reeve leaves both to stock, and does not ask for them.")
	setStock(t, "cp-1", append(env.KeyFlags(), "--controllers=*,-csrcleaner")...)
	keyless := start(t, nil, chosen, cluster.Undeclared)
	keyless.AwaitState(t, signer, "disabled", "--cluster-signing-key-file is not set")
	await(t, "status", fine)
	await(t, "doctor", fine, "!stock-still-runs")
	setStock(t, "cp-1", append(env.KeyFlags(), letGo)...)
	await(t, "status", trouble, "Nobody runs "+signer+":")
	keyless.Stop(t)

	t.Log("Stock runs the token controller for as long as it has that key.")
	const advice = "remove --service-account-private-key-file"
	daemon := start(t, nil, append(env.KeyFlags(), chosen, cluster.Undeclared)...)
	daemon.AwaitState(t, signer, "running", "")
	daemon.AwaitState(t, tokens, "waiting", advice)
	await(t, "doctor", trouble, advice)
	setStock(t, "cp-1", append(env.KeyFlags(), letGo, "--service-account-private-key-file=")...)
	daemon.AwaitAll(t, "running", "")
	await(t, "doctor", fine)
	await(t, "doctor --uninstall", trouble, "give it Reeve's key flags of "+tokens)
}

package keyfile

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAKeyThatIsNotUsedStillFollowsItsFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// A file that holds 0 is half written.
		var file atomic.Int32
		load := func() (int32, error) {
			if key := file.Load(); key != 0 {
				return key, nil
			}
			return 0, errors.New("it is half written")
		}
		if _, err := NewReloader(load); err == nil {
			t.Fatal("It starts without a key")
		}
		file.Store(1)
		keys, _ := NewReloader(load)
		go func() { _ = keys.Follow(t.Context()) }()
		synctest.Wait()
		file.Store(2)
		<-time.After(90 * time.Second) // on the fake clock
		if file.Store(0); keys.Current(t.Context()) != 2 {
			t.Error("It has not kept the last whole key")
		}
		if file.Store(3); keys.Current(t.Context()) != 3 {
			t.Error("It does not take a new key at once")
		}
	})
}

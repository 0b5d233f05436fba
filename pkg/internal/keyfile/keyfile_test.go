package keyfile

import (
	"crypto/ecdsa"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/keyutil"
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

func TestNoPartOfAKeyFileGivesAnotherKey(t *testing.T) {
	first, firstErr := keyutil.MakeEllipticPrivateKeyPEM()
	second, secondErr := keyutil.MakeEllipticPrivateKeyPEM()
	want, parseErr := keyutil.ParsePrivateKeyPEM(first)
	if err := errors.Join(firstErr, secondErr, parseErr); err != nil {
		t.Fatal(err)
	}
	file, whole := filepath.Join(t.TempDir(), "sa.key"), slices.Concat(first, second)
	for written := range len(whole) + 1 {
		if err := os.WriteFile(file, whole[:written], 0o600); err != nil {
			t.Fatal(err)
		}
		key, err := ReadKey(file)
		if err == nil && !want.(*ecdsa.PrivateKey).Equal(key) || err != nil && written >= len(first) {
			t.Fatalf("With %d bytes of %d it has not the first key: %v", written, len(whole), err)
		}
	}
}

package cabundle

import (
	"crypto/ed25519"
	"encoding/pem"
	"strings"
	"testing"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

func authority(t *testing.T, name string, seed byte) string {
	t.Helper()
	certificate, err := certutil.NewSelfSignedCACert(
		certutil.Config{CommonName: name},
		ed25519.NewKeyFromSeed(append(make([]byte, 31), seed)),
	)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: certificate.Raw}))
}

func TestChoose(t *testing.T) {
	old, renewed, next := authority(t, "old", 1), authority(t, "renewed", 1), authority(t, "next", 2)
	for name, test := range map[string]struct {
		ours, published string
		chosen          bool
		want, refusal   string
	}{
		"nothing is published":          {ours: old, want: old},
		"nonsense is published":         {ours: old, published: "oops", want: old},
		"other line ends and order":     {ours: strings.ReplaceAll(next+old, "\n", "\r\n"), published: old + next, want: old + next},
		"a rotation begins":             {ours: old + next, published: old, chosen: true, want: old + next},
		"a rotation ends":               {ours: next, published: old + next, chosen: true, want: next},
		"a renewal":                     {ours: renewed, published: old, chosen: true, want: renewed},
		"another cluster's file":        {ours: next, published: old, chosen: true, refusal: "shares no CA"},
		"the flag was not carried over": {ours: old, published: old + next, refusal: "set --root-ca-file"},
		"an empty file":                 {published: old, chosen: true, refusal: "does not contain any valid"},
		"a file with its key":           {ours: old + "-----BEGIN EC PRIVATE KEY-----\n", chosen: true, refusal: "private key"},
	} {
		have, err := choose(test.ours, test.published, test.chosen)
		if have != test.want || (err == nil) != (test.refusal == "") ||
			err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%s: have %d bytes, and the error %v", name, len(have), err)
		}
	}
}

func TestOnlyALostCertificateWaitsLong(t *testing.T) {
	old, renewed, next := authority(t, "old", 1), authority(t, "renewed", 1), authority(t, "next", 2)
	for name, test := range map[string]struct {
		current, next string
		want          time.Duration
	}{
		"the first bundle":      {"", old, time.Second},
		"a CA is added":         {old, next + old, time.Second},
		"a renewal is added":    {old, old + renewed, time.Second},
		"a CA is lost":          {old + next, old, time.Minute},
		"one comes, one goes":   {old + next, old + renewed, time.Minute},
		"its renewal is lost":   {old + renewed, old, time.Minute},
		"a renewal replaces it": {old, renewed, time.Minute},
	} {
		if have := delayBefore(test.next, test.current); have != test.want {
			t.Errorf("%s: want %s, have %s", name, test.want, have)
		}
	}
}

func TestABundleThatEndsWithinACertificateIsRefused(t *testing.T) {
	old, next := authority(t, "old", 1), strings.TrimSpace(authority(t, "next", 2))
	for written := 1; written <= len(next); written++ {
		if _, err := choose(old+next[:written], old+next, true); (err == nil) != (written == len(next)) {
			t.Fatalf("With %d bytes of %d, the error is %v", written, len(next), err)
		}
	}
}

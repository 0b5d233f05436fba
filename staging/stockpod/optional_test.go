package stockpod

import "testing"

func TestControllersThatTheWildcardDoesNotDecide(t *testing.T) {
	tokens, signer := []string{TokenController, "serviceaccount-token"}, []string{CSRSigner, "csrsigning"}
	bootstrap := []string{BootstrapSigner, "bootstrapsigner"}
	for _, test := range []struct {
		names          []string
		flags          string
		runs, expected bool
	}{
		{tokens, "--v=0", false, false},
		{tokens, "--service-account-private-key-file=sa.key", true, true},
		{tokens, "--service-account-private-key-file sa.key --controllers=*,-serviceaccount-token", true, true},
		{tokens, "--service-account-private-key-file=sa.key --service-account-private-key-file=", false, false},
		{signer, "--cluster-signing-cert-file= --cluster-signing-key-file=", false, false},
		{signer, "--cluster-signing-key-file=ca.key", true, true},
		{signer, "--cluster_signing_kubelet_client_key_file=ca.key", true, true},
		{signer, "--cluster-signing-key-file=ca.key --controllers=*,-csrsigning", false, true},
		{bootstrap, "--v=0", false, false},
		{bootstrap, "--controllers=*,bootstrapsigner", true, true},
		{bootstrap, "--controllers=*,-bootstrap-signer-controller", false, true},
	} {
		command := NewCommand(test.flags)
		runs, expected := command.Runs(test.names), Evidence{Pods: []Pod{{Command: command}}}.Expects(test.names)
		if runs != test.runs || expected != test.expected {
			t.Errorf("With %s, %s runs: %t, and is expected: %t", test.flags, test.names[0], runs, expected)
		}
	}
	if flag := (Controllers{"*", "-bootstrapsigner"}).With(bootstrap).String(); flag != "*,"+BootstrapSigner {
		t.Errorf("To take it back, stock is given %s", flag)
	}
}

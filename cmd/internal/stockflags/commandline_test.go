package stockflags

import (
	"strings"
	"testing"
)

func TestParseCommandLine(t *testing.T) {
	const want = "*,-ttl 10.0.0.0/8"
	for text, want := range map[string]string{
		"812 /usr/bin/kube-controller-manager --controllers=*,-ttl --cluster-cidr 10.0.0.0/8\n":                                                                                            want,
		"--controllers='*,-ttl' --cluster-cidr=\"10.0.0.0/8\"":                                                                                                                             want,
		"$ kube-controller-manager \\\r\n  --controllers=*,-ttl \\\r\n# --controllers=job \\\r\n  --cluster-cidr=10.0.0.0/8\r\n":                                                           want,
		"command:\n- kube-controller-manager\n- --controllers=*,-ttl # --controllers=job\n- --cluster-cidr=10.0.0.0/8\n":                                                                   want,
		"ExecStart=kube-controller-manager --controllers=job\nExecStart=\nExecStart=kube-controller-manager --controllers=*,-ttl \\\n --cluster-cidr=10.0.0.0/8\nExecReload=kill $MAINPID": want,
		"[Service]\nExecStart=/usr/bin/kube-controller-manager --v=2 $KUBE_ARGS":                                                                                                           "$KUBE_ARGS may hold flags",
		"k3s server --kube-controller-manager-arg=v=2":                                                                                                                                     "this starts k3s, which adds flags of its own",
		`{"spec": {"containers": [{"command": ["kube-controller-manager", "--controllers=*,-ttl", "--cluster-cidr=10.0.0.0/8"]}]}}`:                                                        want,
		`spec: {containers: [{command: [kube-controller-manager, "--controllers=*,-ttl"], args: [--cluster-cidr=10.0.0.0/8]}]}`:                                                            want,
		`sh -c 'kube-controller-manager --controllers=*,-ttl --cluster-cidr=10.0.0.0/8'`:                                                                                                   want,
		`kube-controller-manager --cluster-cidr="with a space"`:                                                                                                                            "* with a space",
		`command: [kube-controller-manager, --v=2]`:                                                                                                                                        "it is neither a command line nor a whole Pod",
		"1 kube-controller-manager --v=2\n2 kube-controller-manager --v=3\n":                                                                                                               "it lists several processes",
		"kube-apiserver --v=2": "it does not start kube-controller-manager",
		"\n":                   "it has no flags",
	} {
		command, err := parseCommandLine(text)
		have := command.Controllers().String() + " " + command.Value("cluster-cidr", "")
		if err != nil {
			have, _, _ = strings.Cut(err.Error(), ":")
		}
		if have != want {
			t.Errorf("%q: want %q, have %q", text, want, have)
		}
	}
}

func TestArguments(t *testing.T) {
	for _, text := range []string{
		"--a=1 --b c",
		"812 /usr/bin/kube-controller-manager --a=1 --b c",
		"/go-runner --log-file=/var/log/kube-controller-manager --also-stdout /usr/local/bin/kube-controller-manager --a=1 --b c",
		"sh -c 'exec kube-controller-manager --a=1 --b c 1>>/var/log/manager.log 2>&1'",
	} {
		if command, err := parseCommandLine(text); err != nil || strings.Join(command.Arguments(), " ") != "--a=1 --b c" {
			t.Errorf("%q: have %q, %v", text, command.Arguments(), err)
		}
	}
}

package gameserveringress

import (
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	agonesv1 "github.com/reeve-k8s/reeve/pkg/apis/agones/v1"
)

type annotations = map[string]string

func newReader(more annotations) *reader {
	all := annotations{modeKey: "domain", domainKey: "a.com", fqdnKey: "a.com", classKey: "c", gatewayNameKey: "gw"}
	maps.Copy(all, more)
	return &reader{gameServer: &agonesv1.GameServer{ObjectMeta: metav1.ObjectMeta{Name: "g1", Annotations: all}}}
}

func TestABadAnnotationIsNamed(t *testing.T) {
	var seventeen []string
	for letter := 'a'; letter <= 'q'; letter++ {
		seventeen = append(seventeen, string(letter)+".com")
	}
	for _, test := range []struct {
		key, value string
		with       annotations
	}{
		{key: modeKey, value: ""},
		{key: modeKey, value: "Path"},
		{key: domainKey, value: " , "},
		{key: domainKey, value: "a.com b.com"},
		{key: domainKey, value: "a.com;b.com"},
		{key: domainKey, value: "a.com\nb.com"},
		{key: domainKey, value: "https://a.com"},
		{key: domainKey, value: "a.com/path"},
		{key: domainKey, value: "*.a.com"},
		{key: domainKey, value: strings.Repeat("a.", 125) + "a"},
		{key: domainKey, value: strings.Join(seventeen, ","), with: annotations{backendKey: "gateway"}},
		{key: fqdnKey, value: "10.0.0.1", with: annotations{modeKey: "path"}},
		{key: fqdnKey, value: "*.a.com", with: annotations{modeKey: "path", terminateTLSKey: "true"}},
		{key: classKey, value: "Two Words"},
		{key: terminateTLSKey, value: "yes"},
		{key: secretKey, value: "", with: annotations{terminateTLSKey: "1"}},
		{key: stripPrefixKey, value: "please"},
		{key: gatewayNameKey, value: "", with: annotations{backendKey: "gateway"}},
		{key: gatewayNamespaceKey, value: "a/b", with: annotations{backendKey: "gateway"}},
		{key: "octops--x", value: "x"},
		{key: "octops-x", value: "{{ if }}"},
	} {
		r := newReader(test.with)
		r.gameServer.Annotations[test.key] = test.value
		if _, err := r.route(7101); err == nil || !strings.HasPrefix(err.Error(), "annotation "+test.key+":") {
			t.Errorf("%s=%q: %v", test.key, test.value, err)
		}
	}
}

func TestWhatHasNoEffectIsNotChecked(t *testing.T) {
	for _, more := range []annotations{
		{secretKey: "", issuerKey: "le"},
		{terminateTLSKey: "", secretKey: "Not A Name"},
		{backendKey: "gateway", terminateTLSKey: "yes", classKey: "Two Words"},
		{gatewayNameKey: "", fqdnKey: "/"},
	} {
		if request, err := newReader(more).route(7101); err != nil || request.tls || len(request.annotations) > 0 {
			t.Errorf("%v: %+v, %v", more, request, err)
		}
	}
}

func TestAValueStaysOneValue(t *testing.T) {
	const value = "x\nother: y, z={{ .Name }}\""
	request, err := newReader(annotations{"octops-key": value}).route(7101)
	if err != nil || !maps.Equal(request.annotations, annotations{"key": "x\nother: y, z=g1\""}) || !slices.Equal(request.domains, []string{"a.com"}) {
		t.Errorf("%+v, %v", request, err)
	}
}

func TestPorts(t *testing.T) {
	for name, test := range map[string]struct {
		asked        []agonesv1.SpecPort
		given        []agonesv1.StatusPort
		port, target int32
	}{
		"both":              {[]agonesv1.SpecPort{{ContainerPort: 8088}}, []agonesv1.StatusPort{{Port: 7101}}, 7101, 8088},
		"no container port": {[]agonesv1.SpecPort{{}}, []agonesv1.StatusPort{{Port: 7101}}, 7101, 7101},
		"none":              {},
		"too large":         {given: []agonesv1.StatusPort{{Port: 1<<32 + 80}}},
	} {
		r := newReader(nil)
		r.gameServer.Spec.Ports, r.gameServer.Status.Ports = test.asked, test.given
		if have, err := r.service(); have.port != test.port || have.targetPort != test.target || (err == nil) != (test.port != 0) {
			t.Errorf("%s: %+v, %v", name, have, err)
		}
	}
}

func TestNextMarks(t *testing.T) {
	describe := func(changes map[string]*string) string {
		if value, changed := changes[readyKey]; !changed {
			return "-"
		} else if value == nil {
			return "remove"
		}
		return "set"
	}
	for _, test := range []struct {
		standing
		annotation, label, want string
	}{
		{standing{}, "", "", "- -"},
		{standing{complete: true}, "", "", "set -"},
		{standing{complete: true}, "false", "", "set -"},
		{standing{complete: true}, "1", "", "- -"},
		{standing{complete: true}, "1", "true", "- remove"},
		{standing{complete: true, waits: true}, "", "", "- -"},
		{standing{complete: true, waits: true, admitted: true}, "", "", "set set"},
		{standing{complete: true, waits: true}, "true", "true", "- remove"},
		{standing{waits: true, admitted: true}, "true", "true", "- -"},
		{standing{waits: true, admitted: true}, "", "", "- -"},
	} {
		gameServer := newReader(annotations{readyKey: test.annotation}).gameServer
		if test.label != "" {
			gameServer.Labels = annotations{readyKey: test.label}
		}
		m := nextMarks(gameServer, test.standing)
		if have := describe(m.Annotations) + " " + describe(m.Labels); have != test.want {
			t.Errorf("%+v: have %s", test, have)
		}
	}
}

func TestWhatIsIgnoredGetsAWarning(t *testing.T) {
	for key, more := range map[string]annotations{
		"reeve.dev/ready_when": {"reeve.dev/ready_when": "admitted"},
		backendKey:             {backendKey: "Gateway"},
		secretKey:              {secretKey: "shared"},
		issuerKey:              {terminateTLSKey: "true", issuerKey: "Lets Encrypt"},
	} {
		r := newReader(more)
		r.warnOfUnknownKeys()
		if _, err := r.route(7101); err != nil || len(r.warnings) != 1 || !strings.Contains(r.warnings[0], key) {
			t.Errorf("%v: %q, %v", more, r.warnings, err)
		}
	}
}

func TestTrimKeepsWhatASyncReads(t *testing.T) {
	full := newReader(annotations{"kubectl.kubernetes.io/last-applied-configuration": "{}", "octops-a": "x", "octops.service-b": "x", portNameKey: "x"}).gameServer
	full.Labels = annotations{"agones.dev/fleet": "f", readyKey: "true"}
	trimmed := full.DeepCopy()
	Trim(trimmed)
	if !sameInputs(full, trimmed) || len(trimmed.Labels) != 1 || len(trimmed.Annotations) != len(full.Annotations)-1 {
		t.Errorf("%v, %v", trimmed.Labels, trimmed.Annotations)
	}
}

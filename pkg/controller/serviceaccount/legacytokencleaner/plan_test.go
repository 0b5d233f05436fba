package legacytokencleaner

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/staging/secretcache"
)

func TestPlan(t *testing.T) {
	type secret = secretcache.Secret
	cutoff := time.Date(2030, 6, 15, 12, 0, 0, 0, time.UTC)
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "app", UID: "1"}, Secrets: []corev1.ObjectReference{{Name: "token"}}}
	labelled := func(lastUsed, invalidSince string) func(*secret) {
		return func(s *secret) {
			for key, value := range map[string]string{secretcache.LastUsedLabel: lastUsed, secretcache.InvalidSinceLabel: invalidSince} {
				if value != "" {
					metav1.SetMetaDataLabel(&s.ObjectMeta, key, value)
				}
			}
		}
	}
	for name, test := range map[string]struct {
		edit func(*secret)
		want Action
	}{
		"never used":                    {labelled("", ""), Invalidate},
		"used on the day before":        {labelled("2030-06-14", ""), Invalidate},
		"used on the day of the cutoff": {labelled("2030-06-15", ""), Keep},
		"used on no date":               {labelled("recently", ""), Keep},
		"invalid since that day":        {labelled("", "2030-06-15"), Keep},
		"invalid since the day before":  {labelled("", "2030-06-14"), Delete},
		"invalid since no date":         {labelled("", "then"), Invalidate},
		"invalid, and tried since":      {labelled("2030-07-01", "2030-06-14"), Keep},
		"new":                           {func(s *secret) { s.CreationTimestamp.Time = cutoff }, Keep},
		"terminating":                   {func(s *secret) { s.DeletionTimestamp = &metav1.Time{} }, Keep},
		"made by hand":                  {func(s *secret) { s.Name = "other" }, Keep},
		"an earlier account's":          {func(s *secret) { s.AccountUID = "0" }, Keep},
	} {
		token := &secret{AccountName: "app", ObjectMeta: metav1.ObjectMeta{Name: "token", CreationTimestamp: metav1.NewTime(cutoff.Add(-time.Second))}}
		if test.edit(token); Plan(token, account, cutoff) != test.want || Plan(token, nil, cutoff) != Keep {
			t.Errorf("%s: want %d, have %d", name, test.want, Plan(token, account, cutoff))
		}
	}
}

func TestSecretsOf(t *testing.T) {
	var pod corev1.PodSpec
	if err := yaml.UnmarshalStrict([]byte(`
imagePullSecrets: [{name: a}]
initContainers: [{envFrom: [{secretRef: {name: b}}, {configMapRef: {name: other}}]}]
containers: [{env: [{valueFrom: {secretKeyRef: {name: c}}}, {value: other}]}]
ephemeralContainers: [{envFrom: [{secretRef: {name: d}}]}]
volumes:
- configMap: {name: other}
- secret: {secretName: e}
- azureFile: {secretName: f}
- projected: {sources: [{secret: {name: g}}, {configMap: {name: other}}]}
- csi: {nodePublishSecretRef: {name: h}}
- cephfs: {secretRef: {name: i}}
- cinder: {secretRef: {name: j}}
- flexVolume: {secretRef: {name: k}}
- iscsi: {secretRef: {name: l}}
- rbd: {secretRef: {name: m}}
- scaleIO: {secretRef: {name: o}}
- storageos: {secretRef: {name: p}}`), &pod); err != nil {
		t.Fatal(err)
	}
	if have := sets.List(SecretsOf(&pod)); !slices.Equal(have, strings.Split("abcdefghijklmop", "")) {
		t.Error(have)
	}
}

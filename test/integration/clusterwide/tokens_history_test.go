package clusterwide

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

func newTokenHistory(random *rand.Rand) [][]step {
	const listed = "secrets: [{name: t0}, {name: t1}, {name: t2}, {name: t3}, {name: other}]"
	witness := func(round int) step { return create(fmt.Sprint("Secret/witness", round), objects.TokenSecret("a", "")) }
	first := []step{create("ServiceAccount/a", listed), create("ServiceAccount/b", listed), create("ServiceAccount/c", "{}")}
	var second []step
	for i := range 12 {
		name := fmt.Sprint("Secret/t", i)
		account := harness.Pick(random, "a", "a", "b", "b", "c", "missing", "Not_A_Name", "a, kubernetes.io/service-account.uid: earlier")
		first = append(first, create(name, objects.TokenSecret(account, harness.Pick(random, "", "", "token: own", "namespace: own, more: own", "ca.crt: own"))))
		second = append(second, unless(apierrors.IsNotFound, harness.Pick(random, remove(name), patch(name, "data: {"+harness.Pick(random, "token", "namespace", "ca.crt")+": null}"))))
	}
	return [][]step{append(first, witness(0)), append(second, witness(1)), {remove("ServiceAccount/b"), witness(2)}}
}

func observeTokens(ctx context.Context, on side) (facts, error) {
	secrets, secretsErr := on.Client.CoreV1().Secrets(on.Namespace).List(ctx, metav1.ListOptions{})
	accounts, accountsErr := on.Client.CoreV1().ServiceAccounts(on.Namespace).List(ctx, metav1.ListOptions{})
	ca, caErr := os.ReadFile(on.CAFile())
	if err := errors.Join(secretsErr, accountsErr, caErr); err != nil {
		return nil, err
	}
	all, own := facts{}, []string{string(ca), "the cluster's CA"}
	for _, account := range accounts.Items {
		all["account "+account.Name], own = asJSON(account.Secrets), append(own, string(account.UID), "the UID of "+account.Name)
	}
	hide := strings.NewReplacer(own...).Replace
	for _, secret := range secrets.Items {
		if len(secret.Data["token"]) == 0 {
			return nil, fmt.Errorf("%s has no answer", secret.Name)
		}
		secret.Data["token"] = []byte(describeToken(secret.Data["token"]))
		all[secret.Name] = hide(fmt.Sprintf("%v %s", secret.Annotations, secret.Data))
	}
	return all, nil
}

// describeToken gives a JWT's header and claims. Each cluster has a key of its own, so of the key's ID it gives the length.
func describeToken(token []byte) string {
	parts := bytes.Split(token, []byte("."))
	if len(parts) != 3 {
		return string(token)
	}
	fields := map[string]string{}
	for _, part := range parts[:2] {
		decoded, decodeErr := base64.RawURLEncoding.AppendDecode(nil, part)
		if err := errors.Join(decodeErr, yaml.Unmarshal(decoded, &fields)); err != nil {
			return err.Error()
		}
	}
	fields["kid"] = fmt.Sprint(len(fields["kid"]))
	return fmt.Sprint(fields, len(parts[2]))
}

func newBootstrapHistory(random *rand.Rand) (rounds [][]step) {
	const prefix = "Secret/kube-system/bootstrap-token-"
	newID := func() string { return fmt.Sprintf("%06x", random.IntN(1<<24)) }
	var made []string
	for range 2 {
		var steps []step
		for range 8 {
			id := newID()
			made = append(made, prefix+id+harness.Pick(random, "", "", "", "", "", "x"))
			fields := objects.BootstrapToken(harness.Pick(random, id, id, id, id, "other0"), harness.Pick(random, newID()+"0123456789", newID()+"0123456789", "short", ""),
				harness.Pick(random, "", "", "expiration: '2999-01-01T00:00:00Z'", "expiration: '2020-01-01T00:00:00Z'", "expiration: '2999-01-01'"))
			steps = append(steps, create(made[len(made)-1], strings.Replace(fields, "'true'", harness.Pick(random, "'true'", "'true'", "'true'", "'True'"), 1)))
		}
		id := newID()
		rounds = append(rounds, append(steps,
			unless(apierrors.IsNotFound, remove(harness.Pick(random, made...))),
			patch(clusterInfo, fmt.Sprintf("data: {kubeconfig: 'kind: Config # %s', jws-kubeconfig-stray: a, note: kept}", id)),
			create(prefix+id, objects.BootstrapToken(id, "0123456789abcdef", ""))))
	}
	return rounds
}

// nudgeClusterInfo has stock try again, which it does not after a conflict.
func nudgeClusterInfo(ctx context.Context, stock side) error {
	return patch(clusterInfo, fmt.Sprintf("metadata: {annotations: {nudged: '%d'}}", time.Now().Unix())).Apply(ctx, stock)
}

func observeBootstrap(ctx context.Context, on side) (facts, error) {
	info, infoErr := on.Client.CoreV1().ConfigMaps(metav1.NamespacePublic).Get(ctx, "cluster-info", metav1.GetOptions{})
	tokens, tokensErr := on.Client.CoreV1().Secrets(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{})
	if err := errors.Join(infoErr, tokensErr); err != nil {
		return nil, err
	}
	all := maps.Clone(info.Data)
	if _, witness, _ := strings.Cut(all["kubeconfig"], "# "); all["jws-kubeconfig-"+witness] == "" {
		return nil, errors.New("the round has no answer")
	}
	for _, token := range tokens.Items {
		all[token.Name] = "exists"
	}
	return all, nil
}

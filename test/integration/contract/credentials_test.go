package contract

import (
	"context"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// addCredentials adds the scenarios that need the cluster's keys, and what the bootstrap signer needs.
func addCredentials(ctx context.Context) error {
	ca, err := os.ReadFile(env.CAFile())
	if err != nil {
		return err
	}
	scenarios = append(scenarios, csrSigning(), csrApproving(), serviceAccountTokens(), legacyTokenCleaner(string(ca)))
	clusterInfo := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "cluster-info"}, Data: map[string]string{"kubeconfig": "kind: Config"}}
	_, err = env.Client.CoreV1().ConfigMaps(metav1.NamespacePublic).Create(ctx, clusterInfo, metav1.CreateOptions{})
	return err
}

package clusterwide

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	publisher "github.com/reeve-k8s/reeve/pkg/controller/certificates/clustertrustbundlepublisher"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// bundleHistory damages the bundle of ca, and adds others. None of the signer's has just ca, since Reeve might keep that.
func bundleHistory(ca, stranger string) func(*rand.Rand) [][]step {
	const prefix = "ClusterTrustBundle/kubernetes.io:kube-apiserver-serving:$NS-"
	published := "ClusterTrustBundle/" + publisher.Name(ca)
	return func(random *rand.Rand) (rounds [][]step) {
		spec := func(signer string) string {
			return fmt.Sprintf("spec: {signerName: '%s', trustBundle: %q}", signer, harness.Pick(random, stranger, ca+stranger))
		}
		for round := range 6 {
			var steps []step
			for i := range 3 {
				id := fmt.Sprint(round, "-", i)
				steps = append(steps, harness.Pick(random,
					unless(apierrors.IsNotFound, remove(published)),
					unless(apierrors.IsNotFound, patch(published, spec(publisher.Signer))),
					create(prefix+id, spec(publisher.Signer)),
					create("ClusterTrustBundle/example.com:other:$NS-"+id, spec(otherSigner)),
					create("ClusterTrustBundle/$NS-"+id, spec(""))))
			}
			rounds = append(rounds, append(steps, create(fmt.Sprint(prefix, "witness-", round), spec(publisher.Signer))))
		}
		return rounds
	}
}

func observeBundles(ctx context.Context, on side) (facts, error) {
	list, err := on.Client.CertificatesV1().ClusterTrustBundles().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	all := facts{}
	for _, bundle := range list.Items {
		if strings.Contains(bundle.Name, "witness") {
			return nil, errors.New("the round has no answer")
		}
		all[bundle.Name] = fmt.Sprint(bundle.Labels, bundle.Annotations, bundle.Spec)
	}
	return all, nil
}

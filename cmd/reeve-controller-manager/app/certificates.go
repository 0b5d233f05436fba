package app

import (
	"context"
	"fmt"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"

	"github.com/reeve-k8s/reeve/pkg/controller/certificates"
	"github.com/reeve-k8s/reeve/pkg/controller/certificates/approver"
	"github.com/reeve-k8s/reeve/pkg/controller/certificates/cleaner"
	"github.com/reeve-k8s/reeve/pkg/controller/certificates/clustertrustbundlepublisher"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

// The rows in this file own no field. To approve, delete or publish twice does no harm.

const certificateAccount = "certificate-controller"

var watchCSRs = watch(certificatesv1.GroupName, "certificatesigningrequests")

func signingRequests(cc manager.ControllerContext) certificates.Informer {
	return cc.InformerFactory.Certificates().V1().CertificateSigningRequests().TypedInformer()
}

// shadowDelay is for a controller that stock runs only once in each interval. A shadow gives it that much longer.
func shadowDelay(cc manager.ControllerContext, interval time.Duration) time.Duration {
	if cc.ClientBuilder.Shadows() {
		return interval
	}
	return 0
}

func csrApprovingRow() manager.Descriptor {
	return manager.Descriptor{
		Name:               "certificatesigningrequest-approving-controller",
		Aliases:            []string{"csrapproving"},
		InStock:            true,
		DisabledByDefault:  true,
		ShadowedOnlyByName: true,
		ServiceAccount:     certificateAccount,
		Page:               "compatibility.md#certificates",
		Rules: roster.Rules{
			Read: rules{watchCSRs, allow("create", "authorization.k8s.io", "subjectaccessreviews")},
		},
		Start: func(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
			return approver.New(approver.Config{Client: cc.ClientBuilder.Client(), Requests: signingRequests(cc)}), nil
		},
	}
}

func csrCleanerRow() manager.Descriptor {
	return manager.Descriptor{
		Name:               "certificatesigningrequest-cleaner-controller",
		Aliases:            []string{"csrcleaner"},
		InStock:            true,
		DisabledByDefault:  true,
		ShadowedOnlyByName: true,
		ServiceAccount:     certificateAccount,
		Page:               "compatibility.md#certificates",
		Rules:              roster.Rules{Read: rules{watchCSRs}},
		Start:              startCSRCleanerController,
	}
}

func startCSRCleanerController(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
	client, err := metadata.NewForConfig(cc.ClientBuilder.Config())
	if err != nil {
		return nil, fmt.Errorf("building a client: %w", err)
	}
	return cleaner.NewForCSRs(cleaner.Config[*certificates.CSR]{
		Client:   client.Resource(certificatesv1.SchemeGroupVersion.WithResource("certificatesigningrequests")),
		Requests: signingRequests(cc),
		Clock:    cc.Clock,
		Delay:    shadowDelay(cc, time.Hour),
	}), nil
}

func podCertificateRequestCleanerRow() manager.Descriptor {
	row := manager.Descriptor{
		Name:               "podcertificaterequest-cleaner-controller",
		InStock:            true,
		DisabledByDefault:  true,
		FeatureGate:        "PodCertificateRequest",
		ShadowedOnlyByName: true,
		ServiceAccount:     "podcertificaterequestcleaner",
		OnlyIfServed:       certificatesv1.SchemeGroupVersion.WithResource("podcertificaterequests"),
		OlderVersions:      []string{"v1beta1", "v1alpha1"},
		Page:               "compatibility.md#certificates",
		Rules:              roster.Rules{Read: rules{watch(certificatesv1.GroupName, "podcertificaterequests")}},
	}
	row.Start = with(&row, startPodCertificateRequestCleanerController)
	return row
}

func startPodCertificateRequestCleanerController(
	_ context.Context, cc manager.ControllerContext, row manager.Descriptor,
) (manager.Controller, error) {
	resource, err := cc.AvailableResources.First(row.GatedVersions())
	if err != nil {
		return nil, err
	}
	client, err := metadata.NewForConfig(cc.ClientBuilder.Config())
	if err != nil {
		return nil, fmt.Errorf("building a client: %w", err)
	}
	return cleaner.NewForPodCertificateRequests(cleaner.Config[*metav1.PartialObjectMetadata]{
		Client:   client.Resource(resource),
		Requests: cc.InformerFactory.Metadata(resource),
		Clock:    cc.Clock,
		Delay:    shadowDelay(cc, 5*time.Minute),
	}), nil
}

func trustBundlePublisherRow(rootCA *rootCAOptions) manager.Descriptor {
	row := manager.Descriptor{
		Name:               "kube-apiserver-serving-clustertrustbundle-publisher-controller",
		InStock:            true,
		DisabledByDefault:  true,
		FeatureGate:        "ClusterTrustBundle",
		ShadowedOnlyByName: true,
		ServiceAccount:     "kube-apiserver-serving-clustertrustbundle-publisher",
		OnlyIfServed:       certificatesv1.SchemeGroupVersion.WithResource("clustertrustbundles"),
		OlderVersions:      []string{"v1beta1", "v1alpha1"},
		Page:               "compatibility.md#changing-the-root-ca",
		Rules:              roster.Rules{Read: rules{watch(certificatesv1.GroupName, "clustertrustbundles"), watchRootCAs}},
	}
	row.Start = func(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
		resource, err := cc.AvailableResources.First(row.GatedVersions())
		if err != nil {
			return nil, err
		}
		client, err := dynamic.NewForConfig(cc.ClientBuilder.Config())
		if err != nil {
			return nil, fmt.Errorf("building a client: %w", err)
		}
		return clustertrustbundlepublisher.New(clustertrustbundlepublisher.Config{
			Client:       client,
			Resource:     resource,
			TrustBundles: cc.InformerFactory.Dynamic(resource),
			Bundle:       rootCA.source(cc),
		})
	}
	return row
}

package app

import (
	"context"
	"errors"
	"fmt"

	internalv1alpha1 "k8s.io/api/apiserverinternal/v1alpha1"
	migrationv1 "k8s.io/api/storagemigration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"

	"github.com/reeve-k8s/reeve/pkg/controller/storageversiongc"
	"github.com/reeve-k8s/reeve/pkg/controller/storageversionmigrator"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

// The rows in this file own no field. Each write is conditional, and to rewrite an object twice does no harm.

func storageVersionMigratorRow() manager.Descriptor {
	row := manager.Descriptor{
		Name:               "storage-version-migrator-controller",
		Aliases:            []string{"svm"},
		InStock:            true,
		DisabledByDefault:  true,
		FeatureGate:        "StorageVersionMigrator",
		NeverAsDaemon:      true, // its role can list and patch everything
		ShadowedOnlyByName: true,
		OnlyIfServed:       migrationv1.SchemeGroupVersion.WithResource("storageversionmigrations"),
		OlderVersions:      []string{"v1beta1"},
		Page:               "compatibility.md#storage-versions",
		Rules: roster.Rules{
			Read:   rules{watch(migrationv1.GroupName, "storageversionmigrations")},
			Shadow: rules{allow("get list", "*", "*")},
		},
	}
	row.Start = with(&row, startStorageVersionMigratorController)
	return row
}

func startStorageVersionMigratorController(
	_ context.Context, cc manager.ControllerContext, row manager.Descriptor,
) (manager.Controller, error) {
	resource, err := cc.AvailableResources.First(row.GatedVersions())
	if err != nil {
		return nil, err
	}
	config := cc.ClientBuilder.Config()
	client, clientErr := dynamic.NewForConfig(config)
	objects, objectsErr := metadata.NewForConfig(config)
	resources, discoveryErr := discovery.NewDiscoveryClientForConfig(config)
	if err := errors.Join(clientErr, objectsErr, discoveryErr); err != nil {
		return nil, fmt.Errorf("building clients: %w", err)
	}
	return storageversionmigrator.New(storageversionmigrator.Config{
		Client:     client,
		Metadata:   objects,
		Discovery:  resources,
		Mapper:     cc.RESTMapper,
		Clock:      cc.Clock,
		Resource:   resource,
		Migrations: cc.InformerFactory.Dynamic(resource),
	})
}

func storageVersionGCRow() manager.Descriptor {
	return manager.Descriptor{
		Name:               "storageversion-garbage-collector-controller",
		Aliases:            []string{"storage-version-gc"},
		InStock:            true,
		DisabledByDefault:  true,
		FeatureGate:        "StorageVersionAPI",
		ShadowedOnlyByName: true,
		ServiceAccount:     "storage-version-garbage-collector",
		OnlyIfServed:       internalv1alpha1.SchemeGroupVersion.WithResource("storageversions"),
		Page:               "compatibility.md#storage-versions",
		Rules: roster.Rules{
			Read:   rules{watch(internalv1alpha1.GroupName, "storageversions")},
			ReadIn: map[string]rules{metav1.NamespaceSystem: {watch("coordination.k8s.io", "leases")}},
		},
		Start: startStorageVersionGCController,
	}
}

func startStorageVersionGCController(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
	identities := cc.InformerFactory.InNamespace(metav1.NamespaceSystem).WithLabels(storageversiongc.Identities)
	return storageversiongc.New(storageversiongc.Config{
		Client:   cc.ClientBuilder.Client(),
		Versions: cc.InformerFactory.APIServerInternal().V1alpha1().StorageVersions().TypedInformer(),
		Leases:   identities.Coordination().V1().Leases().TypedInformer(),
	})
}

package app

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/resource"
)

func deployments(cc manager.ControllerContext) *resource.Handle[*appsv1.Deployment] {
	return resource.NewHandle[*appsv1.Deployment](cc.InformerFactory.Apps().V1().Deployments().TypedInformer(), cc.ClientBuilder.Client().AppsV1().Deployments)
}

func services(cc manager.ControllerContext) *resource.Handle[*corev1.Service] {
	return resource.NewHandle[*corev1.Service](cc.InformerFactory.Core().V1().Services().TypedInformer(), cc.ClientBuilder.Client().CoreV1().Services)
}

func ingresses(cc manager.ControllerContext) *resource.Handle[*networkingv1.Ingress] {
	return resource.NewHandle[*networkingv1.Ingress](cc.InformerFactory.Networking().V1().Ingresses().TypedInformer(), cc.ClientBuilder.Client().NetworkingV1().Ingresses)
}

// nodes leaves out the list of images, which is most of a Node.
func nodes(cc manager.ControllerContext) *resource.Handle[*corev1.Node] {
	return resource.NewHandle[*corev1.Node](cc.InformerFactory.Omitting("status.images").Core().V1().Nodes().TypedInformer(), func(string) resource.Client[*corev1.Node] {
		return cc.ClientBuilder.Client().CoreV1().Nodes()
	})
}

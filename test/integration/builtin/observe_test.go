package builtin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/test/internal/differential"
)

// state describes each object, under a name that has no generated part. Objects that are alike share a name.
type state map[string][]string

func (s state) add(name string, parts ...any) {
	text, _ := yaml.Marshal(parts) // API types always can be
	s[name] = append(s[name], string(text))
	slices.Sort(s[name])
}

// observe fails until the side's workloads have come to rest.
func observe(ctx context.Context, side differential.Side) (state, error) {
	apps, core, all := side.Client.AppsV1(), side.Client.CoreV1(), metav1.ListOptions{}
	deployments, deploymentsErr := apps.Deployments(side.Namespace).List(ctx, all)
	if deploymentsErr != nil {
		return nil, deploymentsErr
	}
	// One moment for all four, or a rollout could look settled between two steps.
	then := metav1.ListOptions{ResourceVersion: deployments.ResourceVersion, ResourceVersionMatch: metav1.ResourceVersionMatchExact}
	sets, setsErr := apps.ReplicaSets(side.Namespace).List(ctx, then)
	older, olderErr := core.ReplicationControllers(side.Namespace).List(ctx, then)
	pods, podsErr := core.Pods(side.Namespace).List(ctx, then)
	if err := errors.Join(setsErr, olderErr, podsErr); err != nil {
		return nil, err
	}

	s := state{}
	counts, err := s.addPods(pods.Items)
	errs := []error{err}
	for _, set := range older.Items {
		errs = append(errs, counts[set.UID].check(&set, *set.Spec.Replicas, set.Status.ObservedGeneration, set.Status.Replicas, set.Status.ReadyReplicas))
		s.add("ReplicationController "+set.Name, set.Status)
	}
	for _, set := range sets.Items {
		errs = append(errs, counts[set.UID].check(&set, *set.Spec.Replicas, set.Status.ObservedGeneration, set.Status.Replicas, set.Status.ReadyReplicas))
		if owner := metav1.GetControllerOf(&set); owner != nil {
			counts[owner.UID] = podCount{counts[owner.UID].active + set.Status.Replicas, counts[owner.UID].ready + set.Status.ReadyReplicas}
		}
		s.addSet(&set)
	}
	for _, deployment := range deployments.Items {
		status := deployment.Status
		errs = append(errs, counts[deployment.UID].check(&deployment, status.Replicas, status.ObservedGeneration, status.Replicas, status.ReadyReplicas))
		s.addDeployment(&deployment)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return s, s.addNamespaces(ctx, side)
}

type podCount struct {
	active, ready int32
}

func (c podCount) check(owner metav1.Object, size int32, observed int64, replicas, ready int32) error {
	if observed != owner.GetGeneration() || c != (podCount{size, ready}) || replicas != size {
		return fmt.Errorf("%s has not settled: it wants %d, shows %d with %d ready, and has %+v", owner.GetName(), size, replicas, ready, c)
	}
	return nil
}

func (s state) addPods(pods []corev1.Pod) (map[types.UID]podCount, error) {
	counts := map[types.UID]podCount{}
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil || pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodPending && pulls(pod.Spec.Containers[0].Image) {
			return counts, fmt.Errorf("pod %s is on its way", pod.Name)
		}
		if owner := metav1.GetControllerOf(&pod); owner != nil && active(&pod) {
			count := counts[owner.UID]
			if count.active++; ready(&pod) {
				count.ready++
			}
			counts[owner.UID] = count
		}
		name := pod.Name
		if pod.GenerateName != "" {
			name = pod.GenerateName
		}
		unhash := unhasher(&pod)
		s.add("Pod "+unhash(name), unhash(fmt.Sprint(pod.Labels, pod.Annotations, owners(&pod))), pod.Spec.Containers[0].Image, pod.Status.Phase)
	}
	return counts, nil
}

func unhasher(obj metav1.Object) func(string) string {
	hash, hashed := obj.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey]
	return func(text string) string {
		if !hashed {
			return text
		}
		return strings.ReplaceAll(text, hash, "HASH")
	}
}

func owners(obj metav1.Object) (all []string) {
	for _, owner := range obj.GetOwnerReferences() {
		all = append(all, fmt.Sprint(owner.APIVersion, " ", owner.Kind, " ", owner.Name, *owner.Controller, *owner.BlockOwnerDeletion))
	}
	return all
}

func (s state) addSet(set *appsv1.ReplicaSet) {
	unhash := unhasher(set)
	spec, _ := yaml.Marshal(set.Spec)
	set.Status.ObservedGeneration = 0 // it counts the steps of a rollout, which depend on timing
	s.add("ReplicaSet "+unhash(set.Name)+" "+set.Spec.Template.Spec.Containers[0].Image,
		unhash(fmt.Sprint(set.Labels, owners(set))), set.Annotations, unhash(string(spec)), set.Status)
}

func (s state) addDeployment(deployment *appsv1.Deployment) {
	status := deployment.Status
	conditions := map[appsv1.DeploymentConditionType]string{}
	for _, c := range status.Conditions {
		// Whether stock still calls a broken rollout complete depends on which passing states it saw.
		if c.Reason == "NewReplicaSetAvailable" && status.AvailableReplicas < *deployment.Spec.Replicas {
			c.Reason = "ReplicaSetUpdated"
		}
		conditions[c.Type] = fmt.Sprint(c.Status, " ", c.Reason)
	}
	status.Conditions = nil
	s.add("Deployment "+deployment.Name, deployment.Annotations, status, conditions)
}

func (s state) addNamespaces(ctx context.Context, side differential.Side) error {
	core := side.Client.CoreV1()
	self, selfErr := core.Namespaces().Get(ctx, side.Namespace, metav1.GetOptions{})
	account, accountErr := core.ServiceAccounts(side.Namespace).Get(ctx, "default", metav1.GetOptions{})
	bundle, bundleErr := core.ConfigMaps(side.Namespace).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
	authority, fileErr := os.ReadFile(side.CAFile())
	if err := errors.Join(selfErr, accountErr, bundleErr, fileErr); err != nil {
		return err
	}
	if !maps.Equal(bundle.Data, map[string]string{"ca.crt": string(authority)}) || len(bundle.Annotations) == 0 {
		return fmt.Errorf("the bundle is %v, with the annotations %v", bundle.Data, bundle.Annotations)
	}
	s.add("ServiceAccount", account.AutomountServiceAccountToken, account.Labels, account.Annotations, account.Secrets)
	s.add("ConfigMap", bundle.Labels, slices.Sorted(maps.Keys(bundle.Annotations)))
	if self.Labels["ended"] == "" {
		return nil
	}

	annex, err := core.Namespaces().Get(ctx, annex(side), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	} else if slices.Contains(annex.Spec.Finalizers, corev1.FinalizerKubernetes) {
		return fmt.Errorf("the annex is not empty: %v", annex.Status)
	}
	for i := range annex.Status.Conditions {
		annex.Status.Conditions[i].LastTransitionTime = metav1.Time{}
	}
	s.add("Namespace", annex.Spec, annex.Status)
	return nil
}

package harness

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
)

// apiVersions lets tests name an object as "Kind/name".
var apiVersions = map[string]string{
	"Service": "v1", "ResourceQuota": "v1", "Deployment": "apps/v1", "Ingress": "networking.k8s.io/v1", "HorizontalPodAutoscaler": "autoscaling/v2",
	"Plant": "operator.fhivemind.io/v1", "Certificate": "cert-manager.io/v1",
	"GameServer": "agones.dev/v1", "HTTPRoute": "gateway.networking.k8s.io/v1",
	"Pod": "v1", "Node": "v1", "Endpoints": "v1", "EndpointSlice": "discovery.k8s.io/v1", "PodDisruptionBudget": "policy/v1",
	"ReplicaSet": "apps/v1", "ReplicationController": "v1", "Namespace": "v1", "ServiceAccount": "v1", "ConfigMap": "v1", "Lease": "coordination.k8s.io/v1",
	"StatefulSet": "apps/v1", "Translation": "midonet.org/v1", "NodeRepair": "reeve.dev/v1alpha1", "NodeRepairPolicy": "reeve.dev/v1alpha1",
	"Cluster": "cluster.x-k8s.io/v1beta2", "Machine": "cluster.x-k8s.io/v1beta2", "MachineSet": "cluster.x-k8s.io/v1beta2",
	"MachineHealthCheck": "cluster.x-k8s.io/v1beta2", "Secret": "v1",

	"DaemonSet": "apps/v1", "ControllerRevision": "apps/v1", "Job": "batch/v1", "CronJob": "batch/v1", "PersistentVolumeClaim": "v1",
	"PodGroup": "scheduling.k8s.io/v1beta1",

	"CertificateSigningRequest": "certificates.k8s.io/v1", "ClusterRole": "rbac.authorization.k8s.io/v1", "ResourceClaim": "resource.k8s.io/v1",
	"ServiceCIDR": "networking.k8s.io/v1", "ValidatingAdmissionPolicy": "admissionregistration.k8s.io/v1",
	"PodCertificateRequest": "certificates.k8s.io/v1", "ClusterTrustBundle": "certificates.k8s.io/v1", "PodTemplate": "v1",
	"StorageVersionMigration": "storagemigration.k8s.io/v1", "StorageVersion": "internal.apiserver.k8s.io/v1alpha1",
}

// clusterScoped are the kinds that a Space reaches outside its namespace.
var clusterScoped = sets.New("Namespace", "Node", "NodeRepair", "NodeRepairPolicy",
	"CertificateSigningRequest", "ClusterRole", "ServiceCIDR", "ValidatingAdmissionPolicy",
	"ClusterTrustBundle", "StorageVersionMigration", "StorageVersion")

// Space is one test's namespace. Its objects are named "Kind/name", and written as YAML.
// One in another namespace is "Kind/namespace/name".
type Space struct {
	*Env
	T    testing.TB
	Name string
}

// NewSpace returns a new namespace.
func (e *Env) NewSpace(tb testing.TB) Space {
	tb.Helper()
	return Space{Env: e, T: tb, Name: e.Namespace(tb)}
}

// ResourceOf returns where a kind is served.
func ResourceOf(kind string) schema.GroupVersionResource {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(apiVersions[kind], kind))
	return resource
}

// Resource returns the client for a kind.
func (s Space) Resource(kind string) dynamic.ResourceInterface {
	resource := ResourceOf(kind)
	if clusterScoped.Has(kind) {
		return s.Dynamic.Resource(resource)
	}
	return s.Dynamic.Resource(resource).Namespace(s.Name)
}

func (s Space) locate(object string) (dynamic.ResourceInterface, string) {
	kind, name, _ := strings.Cut(object, "/")
	if namespace, rest, elsewhere := strings.Cut(name, "/"); elsewhere {
		s.Name, name = namespace, rest
	}
	return s.Resource(kind), name
}

// TryCreate creates an object from its fields, other than its kind and name.
func (s Space) TryCreate(object, fields string) error {
	s.T.Helper()
	kind, _, _ := strings.Cut(object, "/")
	client, name := s.locate(object)
	obj := &unstructured.Unstructured{}
	Must(s.T, yaml.Unmarshal([]byte(fields), &obj.Object))
	obj.SetGroupVersionKind(schema.FromAPIVersionAndKind(apiVersions[kind], kind))
	obj.SetName(name)
	_, err := client.Create(s.T.Context(), obj, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	return err
}

// Create is TryCreate for an object that must be accepted.
func (s Space) Create(object, fields string) {
	s.T.Helper()
	Must(s.T, s.TryCreate(object, fields))
}

// ApplyExample applies a file of docs/examples.
func (s Space) ApplyExample(file string) {
	s.T.Helper()
	s.Run(string(Try(os.ReadFile(filepath.Join(Try(cluster.Root()).Must(s.T), "docs", "examples", file))).Must(s.T)), "apply", "-f", "-")
}

// Run runs kubectl in the namespace.
func (s Space) Run(stdin string, args ...string) string {
	s.T.Helper()
	return Try(s.Kubectl(s.T.Context(), stdin, append([]string{"--namespace", s.Name}, args...)...)).Must(s.T)
}

// Patch sends a merge patch or, if it is a list, a JSON patch.
func (s Space) Patch(object, patch string, subresource ...string) {
	s.T.Helper()
	client, name := s.locate(object)
	body, patchType := Try(yaml.YAMLToJSON([]byte(patch))).Must(s.T), types.MergePatchType
	if body[0] == '[' {
		patchType = types.JSONPatchType
	}
	Try(client.Patch(s.T.Context(), name, patchType, body, metav1.PatchOptions{}, subresource...)).Must(s.T)
}

// Delete deletes an object, and leaves its dependents to a collector.
func (s Space) Delete(object string) {
	s.T.Helper()
	client, name := s.locate(object)
	Must(s.T, client.Delete(s.T.Context(), name, metav1.DeleteOptions{}))
}

// Absent is what Read gives for an object that does not exist.
const Absent = "<absent>"

// Read fills in a JSONPath template, as kubectl would, from an object.
func (s Space) Read(object, template string) string {
	s.T.Helper()
	client, name := s.locate(object)
	obj, err := client.Get(s.T.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return Absent
	}
	Must(s.T, err)
	return s.fill(template, obj)
}

// ReadAll is Read for each object of a kind.
func (s Space) ReadAll(ctx context.Context, kind, template string) ([]string, error) {
	s.T.Helper()
	list, err := s.Resource(kind).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	lines := make([]string, len(list.Items))
	for i := range list.Items {
		lines[i] = s.fill(template, &list.Items[i])
	}
	return lines, nil
}

func (s Space) fill(template string, obj *unstructured.Unstructured) string {
	s.T.Helper()
	var text strings.Builder
	path := jsonpath.New("").AllowMissingKeys(true)
	Must(s.T, path.Parse(template))
	Must(s.T, path.Execute(&text, obj.Object))
	return text.String()
}

// Await waits until Read gives want.
func (s Space) Await(object, template, want string) {
	s.T.Helper()
	Eventually(s.T, func(context.Context) error { return s.check(object, template, want) })
}

// Want fails the test unless Read gives want now.
func (s Space) Want(object, template, want string) {
	s.T.Helper()
	Must(s.T, s.check(object, template, want))
}

func (s Space) check(object, template, want string) error {
	s.T.Helper()
	if have := s.Read(object, template); have != want {
		return fmt.Errorf("%s %s:\nwant %s\nhave %s", object, template, want, have)
	}
	return nil
}

// AwaitYAML waits until a field, such as "{.spec}", is exactly what want says in YAML.
func (s Space) AwaitYAML(object, field, want string) {
	s.T.Helper()
	s.Await(object, field, string(Try(yaml.YAMLToJSON([]byte(want))).Must(s.T)))
}

// OwnedBy returns the metadata field with which owner controls a child.
func (s Space) OwnedBy(owner string) string {
	s.T.Helper()
	kind, name, _ := strings.Cut(owner, "/")
	return fmt.Sprintf("[{apiVersion: %s, kind: %s, name: %q, uid: %q, controller: true, blockOwnerDeletion: true}]",
		apiVersions[kind], kind, name, s.Read(owner, "{.metadata.uid}"))
}

// AwaitEvent waits for an event about an object whose message contains text.
func (s Space) AwaitEvent(object, eventType, reason, text string) {
	s.T.Helper()
	kind, name, _ := strings.Cut(object, "/")
	namespace := s.Name
	if clusterScoped.Has(kind) {
		namespace = metav1.NamespaceDefault
	}
	s.Env.AwaitEvent(s.T, namespace, name, eventType, reason, text)
}

// Writes lists what Reeve has tried to write here since mark, as "verb resource". Events are left out.
func (s Space) Writes(mark cluster.AuditMark) []string {
	s.T.Helper()
	var writes []string
	for _, write := range s.WritesSince(s.T, mark, s.Name) {
		if write.Resource != "events" {
			writes = append(writes, write.Verb+" "+write.Resource)
		}
	}
	return writes
}

// WantWrites lets the leader run, and then compares Writes.
func (s Space) WantWrites(mark cluster.AuditMark, want ...string) {
	s.T.Helper()
	s.LetLeaderRun(s.T)
	if diff := cmp.Diff(want, s.Writes(mark)); diff != "" {
		s.T.Errorf("Reeve's writes (-want +have):\n%s", diff)
	}
}

// WantSilence lets the leader run, and fails the test if Reeve has written
// anything here since mark, even an event.
func (s Space) WantSilence(mark cluster.AuditMark) {
	s.T.Helper()
	s.LetLeaderRun(s.T)
	if writes := s.WritesSince(s.T, mark, s.Name); len(writes) > 0 {
		s.T.Errorf("Reeve wrote: %v", writes)
	}
}

// InSpaces runs each test in a namespace of its own, side by side.
func (e *Env) InSpaces(t *testing.T, tests map[string]func(Space)) {
	t.Helper()
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(e.NewSpace(t))
		})
	}
}

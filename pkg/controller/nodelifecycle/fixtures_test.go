package nodelifecycle

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func at(seconds float64) time.Time { return epoch.Add(time.Duration(seconds * float64(time.Second))) }

// newNode takes conditions as "Type=Status", and taints as "key:Effect" without their prefix.
func newNode(name, traits string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), CreationTimestamp: metav1.NewTime(epoch), Labels: map[string]string{}}}
	for trait := range strings.FieldsSeq(traits) {
		if key, effect, isTaint := strings.Cut(trait, ":"); isTaint {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "node.kubernetes.io/" + key, Effect: corev1.TaintEffect(effect)})
		} else if conditionType, status, isCondition := strings.Cut(trait, "="); isCondition {
			node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: corev1.NodeConditionType(conditionType), Status: corev1.ConditionStatus(status)})
		} else {
			node.Spec.Unschedulable = true
		}
	}
	return node
}

// sight builds zones a, b and so on from one word each, and a Node from each letter: r is
// ready, u unready, t tainted already, f fading, n never posted, and x unready but excluded.
func sight(cluster string) []sighting {
	traits := map[rune]string{'r': "Ready=True", 'f': "Ready=True", 'u': "Ready=False", 'x': "Ready=Unknown", 't': "Ready=Unknown unreachable:NoExecute"}
	var nodes []sighting
	for z, word := range strings.Fields(cluster) {
		for i, letter := range word {
			node := newNode(fmt.Sprintf("%c%d", 'a'+z, i), traits[letter])
			node.Labels[corev1.LabelTopologyZone] = node.Name[:1]
			if letter == 'x' {
				node.Labels[excludeLabel] = ""
			}
			nodes = append(nodes, sighting{Node: node, overdue: letter == 'f'})
		}
	}
	return nodes
}

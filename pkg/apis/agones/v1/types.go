// Package v1 holds the fields of Agones' GameServer that Reeve reads. Change a
// GameServer by patch: an update would erase all other fields.
//
// +kubebuilder:object:generate=true
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resource is where GameServers are served.
var Resource = schema.GroupVersionResource{Group: "agones.dev", Version: "v1", Resource: "gameservers"}

// AddToScheme registers the package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(Resource.GroupVersion(), &GameServer{}, &GameServerList{})
	metav1.AddToGroupVersion(scheme, Resource.GroupVersion())
	return nil
}

// GameServerList is a list of GameServers.
//
// +kubebuilder:object:root=true
type GameServerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []GameServer `json:"items"`
}

// GameServer is one game server.
//
// +kubebuilder:object:root=true
type GameServer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   GameServerSpec   `json:"spec"`
	Status GameServerStatus `json:"status"`
}

// GameServerSpec is what a game server asks for.
type GameServerSpec struct {
	Ports []SpecPort `json:"ports,omitempty"`
}

// SpecPort is a port of the game's container. Numbers are wide, since Agones'
// schema does not bound them all, and one that overflowed would break the list.
type SpecPort struct {
	Name          string `json:"name,omitempty"`
	ContainerPort int64  `json:"containerPort,omitempty"`
}

// GameServerStatus is what Agones has given a game server.
type GameServerStatus struct {
	State string       `json:"state,omitempty"`
	Ports []StatusPort `json:"ports,omitempty"`
}

// StatusPort is a port that players connect to.
type StatusPort struct {
	Name string `json:"name,omitempty"`
	Port int64  `json:"port,omitempty"`
}

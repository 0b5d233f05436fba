// Package layout says which MidoNet resources stand for a Node, a Pod or a
// Service. Its names, UUIDs and bodies are stored in clusters and in MidoNet,
// and but for the endpoints' they are those of midonet-kube-controllers: not
// one byte may change.
package layout

import (
	"crypto/sha1" //nolint:gosec // it derives names, and protects nothing
	"encoding/hex"
	"strings"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/util/validation"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
)

const (
	// version is part of every name and UUID.
	version      = "4"
	maxChainName = 255
)

var rootSpace = uuid.MustParse("3978567e-91c4-465c-a0d1-67575f6b4c7f")

// Translation is what an object of that kind should be called, and hold.
type Translation struct {
	Name      string
	Resources []midonetv1.BackendResource
}

// Layout derives the resources of one tenant.
type Layout struct {
	tenant                       string
	space                        uuid.UUID
	main, services, router, zone uuid.UUID
}

// New returns the layout of tenant.
func New(tenant string) Layout {
	l := Layout{tenant: tenant, space: sub(rootSpace, version+"/"+tenant)}
	l.main = l.id(globalPrefix, "chain")
	l.services = sub(l.main, "Services Chain")
	l.router = sub(l.main, "Cluster Router")
	l.zone = sub(l.main, "Default Tunnel Zone")
	return l
}

func (l Layout) id(kind, key string) uuid.UUID {
	return sub(l.space, version+"/"+kind+"/"+key)
}

func sub(id uuid.UUID, text string) uuid.UUID {
	return uuid.NewSHA1(id, []byte(text))
}

func translation(prefix, key string, resources ...midonetv1.BackendResource) Translation {
	return Translation{Name: name(prefix, key), Resources: resources}
}

func name(prefix, key string) string {
	return objectName(prefix + "." + version + "." + key)
}

// objectName makes raw a valid name. A digest keeps apart those that it alters.
func objectName(raw string) string {
	valid := strings.ToLower(strings.ReplaceAll(raw, "/", "-"))
	if valid == raw && len(valid) <= validation.DNS1123SubdomainMaxLength {
		return valid
	}
	return withDigest(valid, raw, validation.DNS1123SubdomainMaxLength)
}

// withDigest appends the digest of raw to as much of text as fits in limit.
func withDigest(text, raw string, limit int) string {
	suffix := "-" + digest(raw)
	if room := limit - len(suffix); len(text) > room {
		text = strings.TrimRight(text[:room], ".")
	}
	return text + suffix
}

func digest(text string) string {
	sum := sha1.Sum([]byte(text)) //nolint:gosec // as above
	return hex.EncodeToString(sum[:])
}

func hasPrefix(translationName, prefix string) bool {
	return strings.HasPrefix(translationName, prefix+".")
}

package update

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/reeve-k8s/reeve/staging/resource"
)

// OnlyMetadata is an Accept header. It spares both ends the spec and the status in an answer that is not read.
const OnlyMetadata = runtime.ContentTypeProtobuf + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1," +
	runtime.ContentTypeJSON

// Put is a generated client's Update for a namespaced object. It does not decode the answer, which costs more than
// sending the object does.
func Put[T resource.Object](
	ctx context.Context, client rest.Interface, plural string, obj T, subresource ...string,
) error {
	return client.Put().UseProtobufAsDefault().SetHeader("Accept", OnlyMetadata).
		Namespace(obj.GetNamespace()).Resource(plural).Name(obj.GetName()).SubResource(subresource...).
		Body(obj).Do(ctx).Error()
}

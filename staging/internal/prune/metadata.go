package prune

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"time"

	metainternalscheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

// acceptMetadata is what client-go's metadata client asks of a watch.
var acceptMetadata = fmt.Sprintf("%[1]s;%[3]s,%[2]s;%[3]s,%[2]s",
	runtime.ContentTypeProtobuf, runtime.ContentTypeJSON, "as=PartialObjectMetadata;g=meta.k8s.io;v=v1")

// MetadataWatch watches the metadata of all objects of a resource.
type MetadataWatch func(context.Context, schema.GroupVersionResource, metav1.ListOptions) (watch.Interface, error)

// NewMetadataWatch returns a watch that prunes, for which client-go's metadata client has no place.
func NewMetadataWatch(config *rest.Config, transport *http.Client, mask *Mask) (MetadataWatch, error) {
	config = metadata.ConfigFor(config)
	config.GroupVersion = &schema.GroupVersion{}
	config.NegotiatedSerializer = newSerializers(metainternalscheme.Codecs, "PartialObjectMetadata", mask)
	client, err := rest.RESTClientForConfigAndClient(config, transport)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, r schema.GroupVersionResource, opts metav1.ListOptions) (watch.Interface, error) {
		opts.Watch = true
		return client.Get().AbsPath(path.Join(apiPath(r.Group), r.Group, r.Version, r.Resource)).
			SetHeader("Accept", acceptMetadata).
			SpecificallyVersionedParams(&opts, metav1.ParameterCodec, metav1.SchemeGroupVersion).
			Timeout(time.Duration(ptr.Deref(opts.TimeoutSeconds, 0)) * time.Second).
			Watch(ctx)
	}, nil
}

package children

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
)

// digest names the difference between two objects, and is empty if there is
// none. It depends on the differing values alone, so it outlasts changes that
// others make elsewhere in the object. Parents store it: do not change its form.
func digest(have, want runtime.Object) string {
	if equality.Semantic.DeepEqual(have, want) {
		return ""
	}
	hash := sha256.New()
	writeDifferences(hash, "", fieldsOf(have), fieldsOf(want))
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

func fieldsOf(obj runtime.Object) map[string]any {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	utilruntime.Must(err) // API types always convert
	return fields
}

// writeDifferences walks two JSON values, and writes a line for each place where they part.
func writeDifferences(w io.Writer, path string, have, want any) {
	haveFields, haveIsObject := have.(map[string]any)
	wantFields, wantIsObject := want.(map[string]any)
	haveItems, haveIsList := have.([]any)
	wantItems, wantIsList := want.([]any)
	switch {
	case haveIsObject && wantIsObject:
		for _, name := range sets.List(sets.KeySet(haveFields).Union(sets.KeySet(wantFields))) {
			writeDifferences(w, path+"."+name, haveFields[name], wantFields[name])
		}
	case haveIsList && wantIsList && len(haveItems) == len(wantItems):
		for i := range haveItems {
			writeDifferences(w, fmt.Sprintf("%s[%d]", path, i), haveItems[i], wantItems[i])
		}
	case !equality.Semantic.DeepEqual(have, want):
		_, _ = fmt.Fprintf(w, "%q %#v %#v\n", path, have, want) // a hash accepts every write
	}
}

package command

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/why"
	"github.com/reeve-k8s/reeve/staging/resource"
)

// complete gives a flag its completions.
func complete(cmd *cobra.Command, flag string, candidates func(cmd *cobra.Command, typed string) []string) {
	utilruntime.Must(
		cmd.RegisterFlagCompletionFunc(
			flag,
			func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
				return offer("", candidates(cmd, typed), typed), cobra.ShellCompDirectiveNoFileComp
			},
		),
	)
}

// offer returns the words that, after prefix, go on from what is typed.
func offer(prefix string, words []string, typed string) []string {
	var offers []string
	for _, word := range words {
		if strings.HasPrefix(prefix+word, typed) {
			offers = append(offers, text.Escape(prefix+word))
		}
	}
	return offers
}

func (p *plugin) completeGlobalFlags(root *cobra.Command) {
	complete(root, "output", func(*cobra.Command, string) []string { return []string{string(asJSON), string(asYAML)} })
	complete(root, "namespace", func(cmd *cobra.Command, _ string) []string { return p.names(cmd, "namespace") })
	complete(root, "context", func(*cobra.Command, string) []string {
		config, _ := p.flags.ToRawKubeConfigLoader().RawConfig() // a completion has nowhere to report an error
		return slices.Sorted(maps.Keys(config.Contexts))
	})
}

func completeControllers(_ *cobra.Command, typed string) []string {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	if strings.HasPrefix(typed[len(earlier):], "-") {
		earlier += "-"
	}
	return offer(earlier, append(controllers.All().Names(), "builtin", controllers.MidoNetGroup), typed)
}

func (p *plugin) completeTarget(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	kind, _, named := strings.Cut(typed, "/")
	switch {
	case len(args) == 1:
		return offer("", p.names(cmd, args[0]), typed), cobra.ShellCompDirectiveNoFileComp
	case len(args) > 1:
		return nil, cobra.ShellCompDirectiveNoFileComp
	case named:
		return offer(kind+"/", p.names(cmd, kind), typed), cobra.ShellCompDirectiveNoFileComp
	}
	var kinds []string
	for _, kind := range why.Kinds() {
		kinds = append(kinds, kind.Name+"/")
	}
	return offer("", kinds, typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// names lists the objects of a kind, or none after any error.
func (p *plugin) names(cmd *cobra.Command, typedKind string) []string {
	kind := why.FindKind(typedKind)
	c, connectErr := p.connect()
	namespace, namespaceErr := p.namespace()
	if kind.Resource.Empty() || connectErr != nil || namespaceErr != nil {
		return nil
	}
	if !kind.Namespaced {
		namespace = ""
	}
	list, err := c.Metadata.Resource(kind.Resource).
		Namespace(namespace).
		List(cmd.Context(), kube.Cached(metav1.ListOptions{}))
	if err != nil {
		return nil
	}
	var names []string
	for _, obj := range kube.ByName(resource.Pointers(list.Items)) {
		names = append(names, obj.Name)
	}
	return names
}

// Command schema prints the JSON Schema of scenarios, from their types and comments. It runs in the repository's root.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/operator/owners"
	"github.com/hookproof/hookproof/internal/platform/addons"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func main() {
	if err := write(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "schema:", err)
		os.Exit(1)
	}
}

func write(out io.Writer) error {
	reflector := jsonschema.Reflector{
		FieldNameTag: "yaml", RequiredFromJSONSchemaTags: true, Anonymous: true, ExpandedStruct: true,
		Mapper: func(t reflect.Type) *jsonschema.Schema {
			if t == reflect.TypeFor[time.Duration]() {
				return &jsonschema.Schema{Type: "string", Pattern: `^([0-9.]+(ms|s|m|h))+$`}
			}
			return nil
		},
	}
	if err := reflector.AddGoComments("github.com/hookproof/hookproof", "pkg/scenario"); err != nil {
		return err
	}
	root := reflector.Reflect(&scenario.Scenario{})
	root.Title = "hookproof scenario"
	// Only the earlier release can be named in these ways, and then needs no install.
	root.Properties.Delete("tag")
	root.Properties.Delete("published")
	root.Definitions["Release"].Required = nil
	// The reflector describes only one branch of a field that may be null, where editors do not show it.
	existing := root.Definitions["Install"].Properties.Value("existing")
	existing.Description = existing.OneOf[0].Description
	// These lists belong to the packages that act on them.
	root.Definitions["Certificates"].Properties.Value("owner").Enum = anyOf(owners.Names())
	root.Properties.Value("addons").Items.Enum = anyOf(addons.Names())
	root.Definitions["Waiver"].Properties.Value("check").Pattern = "^(" + strings.Join(append(checks.IDs(), checks.OwnID), "|") + ")(/.+)?$"
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(root)
}

func anyOf(names []string) (values []any) {
	for _, name := range names {
		values = append(values, name)
	}
	return values
}

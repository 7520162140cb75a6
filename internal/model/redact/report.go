package redact

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// identifying are the fields of a report that programs go by. They hold nobody's message, and a
// password that happens to be "required" must not change them.
var identifying = strings.Fields("APIVersion Kind Scenario Profile Verdict ID Level Status Type Until Environment Package Values Removed Commit Owner Path FailurePolicy Rules Start Denials State Change Operation")

// naming are the fields by which the gate and the page match entries, pods and logs. Anybody can see
// such a name, so it loses only what can be told by its form, such as the login of a URL.
var naming = strings.Fields("Name Service Subject")

// Report strikes the secrets from every other text in a report, or in a part of one, and bounds its
// length. So a new field is covered unless it is named above.
func (r *Redactor) Report(pointer any) { r.strike(reflect.ValueOf(pointer)) }

func (r *Redactor) strike(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(fmt.Sprintf("%.2000s", r.Message(value.String())))
	case reflect.Pointer:
		r.strike(value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			r.strike(value.Index(i))
		}
	case reflect.Struct:
		for field, content := range value.Fields() {
			switch {
			case !field.IsExported() || slices.Contains(identifying, field.Name):
			case slices.Contains(naming, field.Name):
				new(Redactor).strike(content)
			default:
				r.strike(content)
			}
		}
	}
}

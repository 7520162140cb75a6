package generate

import "slices"

// statusDepth bounds a status that embeds whole objects.
const statusDepth = 6

// FullStatus returns a status with a value in each field of a CRD's schema, or nothing if that names none.
func (s *Schema) FullStatus() map[string]any {
	if s.status == nil {
		return nil
	}
	status, _ := s.status.full("status", statusDepth).(map[string]any)
	return status
}

func (s *Schema) full(name string, depth int) any {
	switch {
	case depth == 0, s.Embedded:
	case len(s.Properties) > 0:
		fields := map[string]any{}
		for field, property := range s.Properties {
			fields[field] = property.full(field, depth-1)
		}
		return fields
	case s.Additional.Schema != nil:
		return map[string]any{sample: s.Additional.Schema.full(name, depth-1)}
	case s.Items != nil && s.MinItems <= 1:
		return []any{s.Items.full(name, depth)}
	}
	return s.smallest(name, 0)
}

// StatusLostInConversion is LostInConversion for the objects' status.
func StatusLostInConversion(before, after map[string]any) []Difference {
	// Content leaves a status out, so it goes under another name.
	losses := LostInConversion(map[string]any{"spec": before["status"]}, map[string]any{"spec": after["status"]})
	for i, loss := range losses {
		losses[i].Path = slices.Concat(Path{"status"}, loss.Path[1:])
	}
	return losses
}

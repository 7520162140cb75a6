package generate

// Effects lists the places at which two objects have other values. Unlike Changes it covers all metadata, and counts
// false and 0. It leaves out nulls and what is empty, which a handler adds just by writing its Go types back.
func Effects(before, after map[string]any) (places []string) {
	was, now := filledPlaces(before), filledPlaces(after)
	for place, value := range was {
		if !same(value, now[place]) {
			places = append(places, place)
		}
	}
	for place := range now {
		if was[place] == nil {
			places = append(places, place)
		}
	}
	return places
}

func filledPlaces(object map[string]any) map[string]any {
	values := map[string]any{}
	Path{}.Walk(object, func(path Path, value any) bool {
		if !isContainer(value) && value != nil && value != "" {
			values[path.String()] = value
		}
		return true
	})
	return values
}

package audit

// Filter holds keyed digests, which a gate's operator can work out from values. A
// call must match each that is not empty.
type Filter struct{ Operation, Resource, Effect string }

// Apply keeps the events about matching calls. Only a decision names the resource,
// so the events that follow from one are known by its operation.
func (f Filter) Apply(lines Lines) Lines {
	if f == (Filter{}) {
		return lines
	}
	fits := func(want, have string) bool { return want == "" || want == have }
	return func(yield func([]byte, error) bool) {
		operations := map[string]bool{}
		err := walk(lines, func(e *Event, line []byte) bool {
			if fits(f.Operation, e.Operation) && fits(f.Resource, e.Resource) && fits(f.Effect, e.Effect) {
				operations[e.Operation] = true
			}
			return !operations[e.Operation] || yield(line, nil)
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

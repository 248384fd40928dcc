package runtime

import "errors"

// ParseLine reads a line as [Evaluator.DecideLine] does, for tools that describe
// a request. It fills in neither the time nor the template digest.
func ParseLine(data []byte) (Request, Context, error) {
	c := new(call)
	var d Decision
	if !c.decode(&d, data, &c.line) {
		return Request{}, Context{}, errors.New(d.Detail)
	}
	arguments, _ := c.line.Arguments.Interface().(map[string]any)
	return Request{Action: c.line.Action, Arguments: arguments}, c.line.Context, nil
}

package runtime

import "github.com/ctrlc-policy/ctrlc/lang/value"

// Entailment is what a call would bring with it if it ran. It says nothing about
// whether it may.
type Entailment struct {
	// Arguments has the schema's defaults filled in, if the arguments fit it.
	Arguments        value.Value
	Resource, Effect string
	// Charges is set only if the context says ChargesBudgets.
	Charges []Charge
	// Fires is empty unless the context's task is of this bundle.
	Fires Events
}

// Entails is for enforcement points: one in observe mode runs calls that were
// denied, and one with delegations charges the agents above a delegate. It returns
// a denial only for a malformed request, a template that cannot be filled, or a
// budget that cannot be charged.
func (ev *Evaluator) Entails(req Request, ctx Context) (Entailment, *Decision) {
	c := ev.calls.Get().(*call)
	defer ev.calls.Put(c)
	var d Decision
	if c.ctx = ctx; !c.begin(&d, req) {
		return Entailment{}, new(d)
	}
	c.resource, c.effect = "", ""
	fits := !c.plan.typed || c.checkArguments(&d)
	misfit := d
	if !c.renderTemplates(&d) || ctx.ChargesBudgets && !c.chargeBudgets(&d) {
		if !fits { // as Decide would say
			return Entailment{}, new(misfit)
		}
		return Entailment{}, new(d)
	}
	args := c.env.Args()
	if !fits { // a schema that refuses may have filled in a part
		args, _ = value.Of(req.Arguments)
	}
	e := Entailment{Arguments: new(value.Arena).Clone(args), Resource: c.resource, Effect: c.effect, Charges: d.Charges}
	if ctx.Task != nil && ctx.Task.TemplateDigest != "" && ctx.Task.TemplateDigest == ev.TemplateDigest(ctx.Task.Template) {
		e.Fires = c.firedEvents()
	}
	return e, nil
}

package expr

import (
	"sync/atomic"

	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Resolve returns the value of a term, which is absent if it has none. A list or object that
// it builds lasts until the next [Env.Reset].
func (env *Env) Resolve(t Term) value.Value {
	switch t := t.(type) {
	case *Path:
		if root, _ := t.From.(Root); root == Args && len(t.Steps) == 1 { // the commonest path
			return env.args.Get(LiteralOf(t.Steps[0]).Text())
		}
		v, _ := env.follow(t)
		return v
	case Var:
		return env.loops[t-1].item
	case Literal:
		return t.Value.AsDeclared()
	case *Call:
		return env.call(t)
	case Root:
		return env.root(t)
	case Index:
		return value.OfInt(int64(env.loops[t-1].index))
	case *Choice:
		return env.choose(t)
	case *Map:
		return env.mapList(t)
	case *Composite:
		return env.compose(t)
	}
	return value.Value{}
}

func (env *Env) root(r Root) value.Value {
	switch {
	case r == Args:
		return env.args
	case r == Result:
		return env.Result.AsDeclared()
	case r == Now && !env.Now.IsZero():
		return value.OfTime(env.Now)
	}
	return value.Value{}
}

// follow returns the value at the end of a path, and whether there is one. That is unknown if
// the path's start or one of its keys is.
func (env *Env) follow(p *Path) (v value.Value, present Truth) {
	steps := p.Steps
	switch root, _ := p.From.(Root); root {
	case Args:
		v = env.args
	case Facts:
		if v, steps, present = env.fact(steps); len(steps) == 0 {
			return v, present
		}
		if present != True {
			return value.Value{}, Unknown
		}
	default:
		if v = env.Resolve(p.From); v.IsZero() {
			return v, Unknown
		}
	}
	for _, step := range steps {
		switch key := env.step(step); key.Kind() {
		case value.String:
			v = v.Get(key.Text()).Within(v)
		case value.Int:
			v = elementAt(v, key.Int())
		default:
			return value.Value{}, Unknown
		}
	}
	if v.IsZero() {
		return value.Value{}, False
	}
	return v, True
}

func elementAt(list value.Value, i int64) value.Value {
	if items := list.Items(); 0 <= i && i < int64(len(items)) {
		return items[i].Within(list)
	}
	return value.Value{}
}

// step returns the key or the index that a step of a path gives.
func (env *Env) step(t Term) value.Value {
	if literal, ok := t.(Literal); ok {
		return literal.Value
	}
	return env.read(t)
}

// has reports whether the place that t names has a value.
func (env *Env) has(t Term) Truth {
	if p, ok := t.(*Path); ok {
		_, present := env.follow(p)
		return present
	}
	if env.Resolve(t).IsZero() {
		return Unknown
	}
	return True
}

func (env *Env) call(c *Call) value.Value {
	base := len(env.stack)
	for _, operand := range c.Operands {
		v := env.Resolve(operand)
		env.stack = append(env.stack, v)
	}
	operands := env.stack[base:]
	env.stack = env.stack[:base]
	result := env.applyCall(c, operands)
	for i := 0; i < len(operands); i++ { // faster than clear, which makes a call
		operands[i] = value.Value{}
	}
	return result
}

func (env *Env) applyCall(c *Call, operands []value.Value) value.Value {
	for i := 0; i < len(operands) && len(env.loops) > 0; i++ {
		switch v := operands[i]; {
		case !env.mayRepeat(v) || c.Func.Meaning == Length && v.Kind() != value.String:
		case v.Kind() == value.String && env.canRemember(c):
			m, known := env.recall(memo{term: c, left: v})
			if !known {
				m.result = c.Func.apply(env, operands)
			}
			return m.result
		case env.isHeavy(c.Operands[i], v):
			return value.Value{}
		}
	}
	return c.Func.apply(env, operands)
}

// compiledOnce compiles a condition inside a term when it is first needed. Goroutines that
// race to do so get equal results.
func compiledOnce(cache *atomic.Pointer[Condition], e *Expr) Condition {
	c := cache.Load()
	if c == nil {
		c = new(new(Compiler).Compile(e))
		cache.Store(c)
	}
	return *c
}

func (env *Env) choose(c *Choice) value.Value {
	switch env.Test(compiledOnce(&c.compiled, c.If)) {
	case True:
		return env.Resolve(c.Then)
	case False:
		return env.Resolve(c.Else)
	}
	return value.Value{}
}

func (env *Env) mapList(m *Map) value.Value {
	list := env.Resolve(m.Over)
	if !env.enterLoop(m.Over, list) {
		return value.Value{}
	}
	defer env.leaveLoop()
	where, results := compiledOnce(&m.compiled, m.Where), env.memory().Items(len(list.Items()))[:0]
	for i, item := range list.Items() {
		env.bind(i, item.Within(list))
		taken := env.Test(where)
		if taken == False {
			continue
		}
		if taken == Unknown {
			return value.Value{}
		}
		v := env.read(m.Yield)
		if v.IsZero() {
			return v
		}
		results = append(results, v)
	}
	return value.OfList(results)
}

func (env *Env) compose(c *Composite) value.Value {
	items := env.memory().Items(len(c.Items))
	for i, item := range c.Items {
		if items[i] = env.Resolve(item); items[i].IsZero() {
			return value.Value{}
		}
	}
	if c.Keys == nil {
		return value.OfList(items)
	}
	members := env.memory().Members(len(items))
	for i, key := range c.Keys {
		members[i] = value.Member{Key: key, Value: items[i]}
	}
	return value.OfObject(members)
}

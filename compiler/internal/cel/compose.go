package cel

import (
	"slices"

	"github.com/ctrlc-policy/ctrlc/lang/expr"
)

// Tests have few shapes, but their combinations have very many. So &&, || and a !
// around those are read here, and each test between them has a shape of its own.

// Deeper combinations are left whole, so that only cel-go judges what is too deep.
const maxComposed = 16

// compose lowers an expression test by test. It returns nil at the first sign of
// a fault, which is better described from the whole expression.
func (c *Compiler) compose(l lowering) *expr.Expr {
	if root, ok := c.part(&l, l.tokens, 0); ok && l.room >= 0 {
		return &root
	}
	return nil
}

func (c *Compiler) part(l *lowering, tokens []token, depth int) (expr.Expr, bool) {
	if len(tokens) == 0 || depth > maxComposed {
		return never, false
	}
	var spare [8]int
	if op, joints := l.joints(spare[:0], tokens); op != 0 {
		parts, from := make([]expr.Expr, 0, len(joints)+1), 0
		for _, to := range append(joints, len(tokens)) {
			part, ok := c.part(l, tokens[from:to], depth+1)
			if !ok {
				return never, false
			}
			parts, from = append(parts, part), to+1
		}
		return expr.Join(op, parts), l.spend(1)
	}
	if inside := l.parenthesised(tokens); inside != nil {
		return c.part(l, inside, depth+1)
	}
	if tokens[0].in(l.text) == "!" {
		inside := l.parenthesised(tokens[1:])
		if op, _ := l.joints(spare[:0], inside); op != 0 {
			inner, ok := c.part(l, inside, depth+1)
			return negated(inner), ok && l.spend(1)
		}
	}
	l.tokens, l.shape = tokens, c.shapeOf(l.text, tokens)
	if l.shape.syntaxError != "" || l.shape.typeError != "" {
		return never, false
	}
	test := l.condition(l.shape.root)
	return test, l.problems == nil
}

// joints returns the loosest of || and && outside all brackets, and appends its
// places. The operator is zero if there is neither.
func (l *lowering) joints(places []int, tokens []token) (op expr.Op, _ []int) {
	open := 0
	for i := range tokens {
		open += l.opens(&tokens[i])
		switch written := tokens[i].in(l.text); {
		case open > 0:
		case written == "||" && op != expr.Or:
			op, places = expr.Or, append(places[:0], i)
		case written == "||":
			places = append(places, i)
		case written == "&&" && op != expr.Or:
			op, places = expr.And, append(places, i)
		}
	}
	return op, places
}

// parenthesised returns what is inside, if one pair of parentheses holds all the tokens.
func (l *lowering) parenthesised(tokens []token) []token {
	if len(tokens) == 0 || tokens[0].in(l.text) != "(" {
		return nil
	}
	open := 0
	closing := slices.IndexFunc(tokens, func(t token) bool {
		open += l.opens(&t)
		return open == 0
	})
	if closing != len(tokens)-1 {
		return nil
	}
	return tokens[1:closing]
}

// opens returns 1 for an opening bracket and -1 for a closing one.
func (l *lowering) opens(t *token) int {
	switch l.text[t.From] {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

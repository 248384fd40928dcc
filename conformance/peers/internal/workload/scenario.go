package workload

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/runtime"
)

// Scenario is a policy for ctrlc alone, with calls to put to it.
type Scenario struct {
	Name   string
	Source []byte
	Cases  []Case
	// Allocates is set where Decide is not promised to run without allocating.
	Allocates bool
}

// Case is a call and its right answer.
type Case struct {
	Request runtime.Request
	Context runtime.Context
	Want    lang.Verdict
}

const caseCount = 1024

func newCase(action, agent, user string, args map[string]any, want lang.Verdict) Case {
	return Case{
		runtime.Request{Action: action, Arguments: args},
		runtime.Context{Principal: runtime.Principal{Agent: agent, User: user}, Environment: "production", Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)},
		want,
	}
}

func refund(agent, payment string, amount int, want lang.Verdict) Case {
	return newCase("billing.refund", agent, "", map[string]any{"payment_id": payment, "amount": amount, "currency": "EUR"}, want)
}

func allowIf(ok bool) lang.Verdict {
	if ok {
		return lang.Allow
	}
	return lang.Deny
}

// Shapes returns policies that put n of something in one place, where an index
// by action or by agent is no help. Half the calls name something that is not there.
func Shapes(n int, seed uint64) []Scenario {
	// each spells a line for every number below n. The number is the format's [1].
	each := func(format string) string {
		var b bytes.Buffer
		for i := range n {
			fmt.Fprintf(&b, format, i)
		}
		return b.String()
	}
	var shapes []Scenario
	add := func(name, policy string, aim func(c *Case, i int)) {
		s := Scenario{Name: name, Source: []byte("schema: ctrlc.policy/v1\nactions:\n" + policy)}
		rng := rand.New(rand.NewPCG(seed, uint64(n)))
		for range caseCount {
			i := rng.IntN(2 * n)
			c := refund("support-1", fmt.Sprint("pay_", i), 900, allowIf(i < n))
			aim(&c, i)
			s.Cases = append(s.Cases, c)
		}
		shapes = append(shapes, s)
	}

	const oneAction, authority = "  billing.refund: {decision: allow}\n", "authority:\n  grants:\n"
	for _, who := range []struct{ name, agent string }{{"one agent", "support-1"}, {`agent "*"`, `"*"`}} {
		grants := func(subject, rest string) string {
			return authority + each("    - {id: grant-%[1]d, subject: {agent: "+who.agent+subject+"}, "+rest+"}\n")
		}
		name := "grants for " + who.name + ", by "
		add(name+"action", each("  tool-%[1]d.run: {decision: allow}\n")+grants("", "actions: [tool-%[1]d.run]"),
			func(c *Case, i int) { c.Request.Action = fmt.Sprintf("tool-%d.run", i) })
		add(name+"user", oneAction+grants(", user: user-%[1]d@example.com", "actions: [billing.refund]"),
			func(c *Case, i int) { c.Context.Principal.User = fmt.Sprintf("user-%d@example.com", i) })
		add(name+"resource", oneAction+grants("", `actions: [billing.refund], resources: ["account:%[1]d:*"]`),
			func(c *Case, i int) { c.Context.Resource = fmt.Sprintf("account:%d:pay_7", i) })
		add(name+"constraint", oneAction+grants("", "actions: [billing.refund], constraints: {payment_id_eq: pay_%[1]d}"),
			func(*Case, int) {})
	}

	// Neighbours differ, so that no threshold is dead.
	const rules = "  billing.refund:\n    rules:\n"
	tiers, tier := bytes.NewBufferString(rules), [...]lang.Verdict{lang.Allow, lang.Approve}
	for i := range n {
		fmt.Fprintf(tiers, "      - {when: {amount_gte: 0, amount_lte: %d}, decision: %s}\n", 100*i+99, tier[i%2])
	}
	add("rules on one action, thresholds", tiers.String(), func(c *Case, i int) {
		c.Request.Arguments["amount"] = 100*i + 50
		if i < n {
			c.Want = tier[i%2]
		}
	})
	add("rules on one action, string equality", rules+each("      - {when: {payment_id_eq: pay_%[1]d}, decision: allow}\n"), func(*Case, int) {})
	// Only one field tells these rules apart, and every third is a denial that changes nothing.
	fields, verdicts := bytes.NewBufferString(rules), [...]lang.Verdict{lang.Allow, lang.Approve, lang.Deny}
	for i := range n {
		fmt.Fprintf(fields, "      - {when: {payment_id_eq: pay_%d, amount_gte: 0, amount_lte: %d, currency_in: [EUR, C%d], region_neq: r%d}, decision: %s}\n",
			i, 900+i*7%5000, i%50, i%11, verdicts[i%3])
	}
	add("rules on one action, four fields", fields.String(), func(c *Case, i int) {
		c.Request.Arguments["region"] = "north"
		if i < n {
			c.Want = verdicts[i%3]
		}
	})
	ranges, verdictAt := overlappingRanges(n, seed)
	add("rules on one action, four overlapping ranges", rules+ranges, func(c *Case, i int) {
		point := [4]int{i * 7919 % rangeSpan, i * 4391 % rangeSpan, i * 2749 % rangeSpan, i * 1543 % rangeSpan}
		for field, x := range point {
			c.Request.Arguments[fmt.Sprint("f", field)] = x
		}
		c.Want = verdictAt(point)
	})
	add("one in list", rules+"      - decision: allow\n        when:\n          payment_id_in:\n"+each("            - pay_%[1]d\n"), func(*Case, int) {})
	return shapes
}

const rangeSpan = 100_000

// overlappingRanges returns n rules that each bound four fields at random, and a function that
// gives their verdict. No one field tells them apart.
func overlappingRanges(n int, seed uint64) (rules string, verdictAt func(point [4]int) lang.Verdict) {
	type box struct {
		low, high [4]int
		verdict   lang.Verdict
	}
	var text bytes.Buffer
	rng, boxes := rand.New(rand.NewPCG(seed, 0)), make([]box, n)
	for i := range boxes {
		b := &boxes[i]
		b.verdict = [...]lang.Verdict{lang.Allow, lang.Approve, lang.Deny}[rng.IntN(3)]
		fmt.Fprintf(&text, "      - decision: %s\n        when:\n", b.verdict)
		for field := range b.low {
			b.low[field] = rng.IntN(rangeSpan)
			b.high[field] = b.low[field] + rng.IntN(rangeSpan/5)
			fmt.Fprintf(&text, "          f%[1]d_gte: %[2]d\n          f%[1]d_lte: %[3]d\n", field, b.low[field], b.high[field])
		}
	}
	return text.String(), func(point [4]int) lang.Verdict {
		for _, b := range boxes {
			inside := true
			for field, x := range point {
				inside = inside && b.low[field] <= x && x <= b.high[field]
			}
			if inside {
				return b.verdict
			}
		}
		return lang.Deny
	}
}

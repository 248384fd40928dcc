package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/ctrlc-policy/ctrlc/bundle"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/audit"
	"github.com/ctrlc-policy/ctrlc/runtime/gate/internal/store"
)

// The answers about an action.
const (
	Allowed       = "allowed"
	NeedsApproval = "needs_approval"
	Depends       = "depends" // on the arguments or the facts
	Denied        = "denied"
)

// Abilities are what a principal may do now.
type Abilities struct {
	// Subject is the principal.
	Subject audit.Subject `json:"subject"`
	// Bundle is the digest of the bundle that was asked.
	Bundle string `json:"bundle"`
	// InForce is the digest of the bundle that was last put in force, if that is another.
	InForce string `json:"in_force,omitzero"`
	// Observing says that the policy is in observe mode. The answers are what enforcing would give.
	Observing bool `json:"observing,omitzero"`
	// Observed names the servers that are only observed. The answers about them are what enforcing would give.
	Observed []string `json:"observed,omitzero"`
	// Unseen says that the agent has never called or been given a delegation, so its name may be misspelt.
	Unseen bool `json:"unseen,omitzero"`
	// Suspension is set if the agent is suspended.
	Suspension *Suspension `json:"suspension,omitzero"`
	// Actions has an answer for each action, by task and name.
	Actions []Ability `json:"actions"`
}

// Ability is the answer about one action, for arguments that fit its types and an effect key that is free.
type Ability struct {
	// Action is the action's name.
	Action string `json:"action"`
	// Task is the task that the answer is for.
	Task string `json:"task,omitzero"`
	// Answer is allowed, needs_approval, depends or denied.
	Answer string `json:"answer"`
	// Reason is the code of the refusal, or of what asks for approval. With depends, it is the worst that a call may meet.
	Reason string `json:"reason,omitzero"`
	// Grant, Ancestor, Invariant, Budget and Event name what the reason is about.
	Grant     string `json:"grant,omitzero"`
	Ancestor  string `json:"ancestor,omitzero"`
	Invariant string `json:"invariant,omitzero"`
	Budget    string `json:"budget,omitzero"`
	Event     string `json:"event,omitzero"`
	// Account is that budget's account.
	Account *Account `json:"account,omitzero"`
	// Detail is for a person. Its wording may change.
	Detail string `json:"detail,omitzero"`
}

// maxTasksAsked bounds the tasks that one answer covers.
const maxTasksAsked = 20

// Can says, for each action, what a principal's calls would get now. It changes and logs nothing.
// If who has no task, it answers for each live task that the agent works in, up to twenty.
// A bundle that is given is asked in place of the host's, and is not put in force.
func (o *Operator) Can(ctx context.Context, b *bundle.Bundle, who Principal) (*Abilities, error) {
	p := o.host.policy.Load()
	if b != nil {
		ev, err := runtime.New(b)
		if err != nil {
			return nil, &Refusal{Reason: BundleRefused, Err: err}
		}
		p = &policy{Bundle: b, Evaluator: ev, factsDigest: b.Program().TaskFactsDigest()}
	} else if p == nil {
		return nil, errNoBundle()
	}
	var all *Abilities
	err := o.view(ctx, func(t *txn) *Refusal {
		if refusal := who.check(t.now); refusal != nil {
			return refusal
		}
		if b != nil {
			p.environment = cmp.Or(t.Meta.Environment, b.Program().DefaultEnvironment())
		}
		all = &Abilities{Subject: *who.subject(), Bundle: p.Digest(), Observing: p.observes(), Suspension: t.suspension(who.Agent), Actions: []Ability{}}
		all.Unseen, all.Observed = !t.Agents.Has(who.Agent), p.Program().Observed
		if last := t.Settings.LastBundle().Digest; last != p.Digest() {
			all.InForce = last
		}
		tasks, refusal := t.tasksToAsk(p, who)
		for _, task := range tasks {
			a := attempt{txn: t, proposal: &proposal{who: who, dry: true, policy: p}}
			a.who.Task = task
			all.Actions = append(all.Actions, a.abilities()...)
		}
		return refusal
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// tasksToAsk returns one empty id if the principal has no task.
func (t *txn) tasksToAsk(p *policy, who Principal) (ids []string, _ *Refusal) {
	if who.Task != "" && t.task(who.Task) == nil {
		return nil, refuse(NotFound, "there is no task with that id")
	} else if who.Task == "" && p.Program().Tasks != nil {
		live, _ := t.listTasks(TaskFilter{Agent: who.Agent}, store.TaskPosition{})
		if len(live) > maxTasksAsked {
			return nil, refuse(runtime.InvalidRequest, "the agent works in more than %d tasks; name one of them", maxTasksAsked)
		}
		for _, task := range live {
			ids = append(ids, task.ID)
		}
	}
	if ids == nil {
		return []string{who.Task}, nil
	}
	return ids, nil
}

func (a *attempt) abilities() (all []Ability) {
	var actions []string
	for _, action := range a.policy.Program().Actions {
		actions = append(actions, action.Name)
	}
	a.previewTask()
	a.readContext()
	held := a.supply(a.delegationsEndingFrom(a.now.Add(-endedDelegationsKept)))
	refusal := cmp.Or(a.checkNotSuspended(a.who.Agent), a.checkOwnTask())
	for i, outlook := range a.outlooks(actions) {
		ability := Ability{Action: actions[i], Task: a.who.Task}
		if refusal != nil {
			ability.refusedBy(Denied, refusal)
		} else if ability.describe(a.txn, &outlook); ability.Answer != Denied {
			a.applyAccounts(&ability, a.possibleCharges(actions[i], &outlook, held))
		}
		all = append(all, ability)
	}
	return all
}

// previewTask is [attempt.loadTask] in memory. No fact is read, so their declarations do not matter.
func (a *attempt) previewTask() {
	if a.task = a.txn.task(a.who.Task); a.task != nil && !a.task.Ended {
		a.takeEdit(a.task, a.policy)
		a.policy, a.task.factsDigest = a.policy.withVersionsOf(a.task), a.policy.factsDigest
	}
}

// outlooks takes the strictest of the task's versions.
func (a *attempt) outlooks(actions []string) []runtime.Outlook {
	all := a.policy.Outlooks(actions, a.context)
	for _, ctx := range a.inEdits(a.context) {
		for i, other := range a.policy.Outlooks(actions, ctx) {
			all[i].Narrow(&other)
		}
	}
	return all
}

func (ability *Ability) refusedBy(answer string, r *Refusal) {
	*ability = Ability{Action: ability.Action, Task: ability.Task, Answer: answer, Reason: r.Reason, Grant: r.Grant, Ancestor: r.Ancestor, Invariant: r.Invariant, Budget: r.Budget}
	if r.Err != nil {
		ability.Detail = r.Err.Error()
	}
}

func (ability *Ability) describe(t *txn, o *runtime.Outlook) {
	answer := Depends
	if o.Loosest == o.Strictest.Verdict {
		answer = map[runtime.Verdict]string{runtime.Allow: Allowed, runtime.Approve: NeedsApproval, runtime.Deny: Denied}[o.Loosest]
	}
	ability.refusedBy(answer, t.blameSuspension(refusalOf(&o.Strictest)))
	ability.Event = o.Strictest.Event
	if ability.Reason == runtime.ShellUnenforced { // the gate does enforce it
		ability.Reason, ability.Detail = "", "each command in the script is decided"
	}
}

// possibleCharges adds the accounts of the agents above a delegate, as [attempt.dueCharges] does.
func (a *attempt) possibleCharges(action string, o *runtime.Outlook, held map[string]*Delegation) []runtime.PossibleCharge {
	all := slices.Clip(o.Accounts)
	for _, id := range o.Grants {
		for _, link := range chainFrom(id, held) {
			for _, c := range a.policy.Outlooks([]string{action}, a.contextAbove(link))[0].Accounts {
				c.IsCertain = c.IsCertain && len(o.Grants) == 1
				all = append(all, c)
			}
		}
	}
	return all
}

// applyAccounts denies an action only if every call must pass a limit. A budget that adds up
// or counts values always takes a call that adds nothing.
func (a *attempt) applyAccounts(ability *Ability, charges []runtime.PossibleCharge) {
	for _, c := range charges {
		b := storedBudget(a.policy.Program().Budget(c.Budget))
		account, countsCalls := a.describeAccounts(b, a.account(b, c.Account))[0], b.Sum+b.Distinct == ""
		switch {
		case account.Spent && countsCalls && c.IsCertain:
			ability.refusedBy(Denied, &Refusal{Reason: BudgetExhausted, Budget: b.Name})
			ability.Account = account
			return
		case account.Spent, !countsCalls && (ability.Answer != Depends || ability.Account == nil && ability.Budget == b.Name):
			ability.refusedBy(Depends, &Refusal{Reason: BudgetExhausted, Budget: b.Name})
			ability.Account = account
		}
	}
}

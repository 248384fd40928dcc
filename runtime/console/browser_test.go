//go:build unix

package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ctrlc-policy/ctrlc/runtime/gate"
)

func TestInABrowser(t *testing.T) {
	r, b := newRig(t), newBrowser(t)
	b.resize(390, 2200)
	b.open(r.personal(), "No call is waiting")

	r.call("", "web.fetch", nil)
	edit := r.ask("file.edit", map[string]any{
		"path":       "config/billing.yaml",
		"old_string": "retries: 3\nwebhook: https://pay.example.com/hook\nrole: viewer",
		"new_string": "retries: 3\nwebhook: https://p\u0430y.example.com/hook\nrole: viewer\u200b",
	})
	b.await(`document.querySelector("#%s .lookalike").innerText.includes("U+0430")`, edit)
	if *screenshots != "" {
		b.resize(820, 610)
		b.screenshot("readme")
		b.resize(390, 2200)
	}
	refund := r.ask("payments.refund", map[string]any{"amount": 12000, "order": "EU-4411"})
	mail := map[string]any{"to": "a@example.com", "body": "<img src=x onerror=alert(1)>\n</code><script>alert(1)</script>"}
	hostile := r.ask("mail.send", mail)
	b.await(`document.getElementById(%q).innerText.includes("<script>") && !document.querySelector("main img, main script, button:disabled")`, hostile)
	b.await(`[...document.querySelectorAll(".marks")].map(e => e.checkVisibility()).join() == "true,false,false"`)
	b.screenshot("arrived")

	// Nothing moves when a call is answered, here or elsewhere, so a second press approves no other.
	first, last := b.centre("#"+edit+" .approve"), b.centre("#"+hostile+" .approve")
	b.click(first)
	b.await(`document.querySelector("#%s .state").innerText == "Approved by reviewer"`, edit)
	b.click(first)
	r.wantState(refund, gate.Pending)
	if err := r.host.Approver(gate.Actor{Name: "other"}).RejectWithReason(t.Context(), refund, strings.Repeat("no ", 150)); err != nil {
		t.Fatal(err)
	}
	b.await(`document.querySelector("#%s .state").innerText.startsWith("Rejected by other")`, refund)
	if now := b.centre("#" + hostile + " .approve"); now != last {
		t.Errorf("a button moved from %s to %s", last, now)
	}
	r.wantState(edit, gate.Approved)
	r.wantState(hostile, gate.Pending)
	b.screenshot("answered")

	// The stable link leads in, and Enter in the reason rejects.
	b.open(r.url+approvals+hostile, "Request for approval")
	b.tabTo("[name=reason]")
	b.send("Input.insertText", `{"text":"ask legal"}`)
	b.press("Enter", 13, "\r")
	b.await(`document.querySelector(".state.rejected") != null`)
	refusal := r.call(gate.ApprovalRejected, "mail.send", mail)
	if told := refusal.Message(gate.Wording{}); !strings.Contains(told, "ask legal") {
		t.Errorf("the model is told %q", told)
	}
	if b.await(`{const s = document.createElement("script"); s.text = "window.ran = 1"; document.body.append(s); typeof ran}`) != "undefined" {
		t.Error("an inline script ran")
	}

	r.leaveAmbiguous("order-17")
	r.ask("payout", map[string]any{"account": "DE02 1203 0000 0000 2020 51", "cents": 250000})
	long := r.ask("file.edit", map[string]any{"path": strings.Repeat("long", 28), "content": strings.Repeat("\tcall("+strings.Repeat("x", 60)+")\n", 900)})
	for _, width := range []int{360, 1100} {
		b.resize(width, 700)
		for i, path := range []string{"approvals/" + edit, "approvals/" + long, "decisions", "tasks", "budgets", "on-call", ""} {
			b.open(r.url+"/console/"+path, "On call")
			if over := b.await(`Math.max(0, ...[...document.querySelectorAll("html, article")].map(e => e.scrollWidth - e.clientWidth))`); over != 0.0 {
				t.Errorf("%s is %v pixels too wide for %d", path, over, width)
			}
			b.screenshot(fmt.Sprint(width, "-", i))
		}
	}
}

func TestATeamMemberInABrowser(t *testing.T) {
	r, b := newRig(t).withIssuer(newIssuer(t, map[string]any{"email": "approver-operator@example.com"})), newBrowser(t)
	b.resize(390, 800)

	// A notice's link leads through the issuer to its request, which the keyboard alone approves.
	id := r.ask("payout", nil)
	b.open(r.url+approvals+id, "0 of 2 approvals")
	b.await(`!document.querySelector("button:disabled")`)
	b.tabTo(".approve")
	b.press("Enter", 13, "\r")
	b.await(`document.activeElement.innerText.includes("You approved: 1 of 2")`)
	sure(0, r.host.Approver(gate.Actor{Name: "kim", Verified: true}).Approve(t.Context(), id))
	b.await(`document.querySelector(".state").innerText == "Approved by kim"`)

	// A refusal is shown, and changes nothing.
	b.await(`document.querySelector(".reject [name=token]").value = "stale"`)
	b.tabTo(".reject button")
	b.press("Enter", 13, "\r")
	b.await(`document.getElementById("problem").innerText.includes("forged_request")`)
	b.screenshot("refused")
	r.call("", "payout", nil)

	r.leaveAmbiguous("order-17")
	b.follow(`nav [href$=decisions]`, "charge")
	b.follow(`td [href*="agent="]`, "Suspend this agent")
	b.follow(`h1 a`, "No agent is suspended")
	b.follow(`[action$=suspend] button`, "has suspended")
	r.call(gate.AgentSuspended, "web.fetch", nil)
	b.follow(`nav [href$=on-call]`, "Resume")
	b.follow(`[action$=resume] button`, "may act again")
	b.follow(`nav [href$=on-call]`, "charge:order-17")
	b.follow(`[value=committed]`, "recorded as committed")
	r.call(gate.DuplicateEffect, "charge", map[string]any{"id": "order-17"})
	b.follow(`.me button`, "Signed out")
}

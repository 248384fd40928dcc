package store

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/runtime/audit"
)

// Effects are the effect keys that are taken, by their digests. Each belongs to a permit, which
// has a commitment or else a [SettledEffect]. Most stay for good, so their rows are kept small.
type Effects struct{ tx *Tx }

// SettledEffect is all that is kept of a committed call once its commitment has been deleted.
type SettledEffect struct {
	Permit      int64
	Key, Action string
	Subject     audit.Subject
	Commitment  string
	CreatedAt   time.Time
	LapsesAt    time.Time // the last instant at which the key is taken; zero means for ever
}

// isEffect takes an effect's short id, and the whole digest that earlier releases stored.
const isEffect = "id IN (?, ?)"

// shortID returns 128 bits of a digest, and "" for any other text.
func shortID(effect string) string {
	text, isDigest := strings.CutPrefix(effect, "hmac-sha256:")
	sum, err := hex.DecodeString(text)
	if !isDigest || err != nil || len(sum) != 32 {
		return ""
	}
	return base64.RawStdEncoding.EncodeToString(sum[:16])
}

func (t Effects) on(effect string) keyed { return t.tx.on(key("effect", effect)) }

// Holder returns the permit that holds an effect key, or 0.
func (t Effects) Holder(effect string) (permit int64) {
	if id := shortID(effect); id != "" {
		for _, row := range t.on(effect).readRare("SELECT CAST(permit AS TEXT) FROM effects WHERE "+isEffect, id, effect) {
			t.tx.integers(row, &permit)
		}
	}
	return permit
}

// Take gives a permit an effect key, which must be free.
func (t Effects) Take(effect string, permit int64) {
	t.on(effect).exec("INSERT INTO effects (id, permit) VALUES (?, ?)", shortID(effect), permit)
}

// Free frees an effect key, which the permit must hold.
func (t Effects) Free(effect string, permit int64) {
	t.on(effect).execOne("DELETE FROM effects WHERE "+isEffect+" AND permit = ?", shortID(effect), effect, permit)
}

// Lapse deletes what is kept of a permit's effect. Another permit may have taken the key since.
func (t Effects) Lapse(effect string, permit int64) {
	t.on(effect).exec("DELETE FROM effects WHERE "+isEffect+" AND permit = ?", shortID(effect), effect, permit)
	t.tx.onPermit(permit).exec("DELETE FROM settled_effects WHERE permit = ?", permit)
}

// Settle keeps an effect whose commitment is deleted. Its body is a JSON list of texts.
func (t Effects) Settle(e *SettledEffect) {
	sum, err := hex.DecodeString(strings.TrimPrefix(e.Commitment, "sha256:"))
	t.tx.Fail(err)
	created := strconv.FormatInt(e.CreatedAt.UnixMicro()-e.Permit, 36) // a permit is about the time of its call
	body := encode(&[]string{e.Key, e.Action, e.Subject.Agent, e.Subject.User, base64.RawStdEncoding.EncodeToString(sum), created})
	t.tx.onPermit(e.Permit).exec("INSERT INTO settled_effects (permit, sweep_at, body) VALUES (?, ?, ?)", e.Permit, microsOrNull(e.LapsesAt), body)
}

const selectSettled = "SELECT permit || ' ' || coalesce(sweep_at, 0) || ' ' || body FROM settled_effects WHERE"

// Settled returns what [Effects.Settle] kept.
func (t Effects) Settled(permit int64) *SettledEffect {
	if all := t.parse(t.tx.onPermit(permit).read(selectSettled+" permit = ?", permit)); all != nil {
		return all[0]
	}
	return nil
}

// SettledAfter returns those that follow a permit.
func (t Effects) SettledAfter(permit int64, limit int) []*SettledEffect {
	return t.parse(t.tx.query(selectSettled+" permit > ? ORDER BY permit LIMIT ?", permit, limit).texts())
}

func (t Effects) parse(rows []string) (all []*SettledEffect) {
	for _, row := range rows {
		var permit, lapses int64
		var fields []string
		if err := json.Unmarshal([]byte(t.tx.integers(row, &permit, &lapses)), &fields); err != nil || len(fields) != 6 {
			t.tx.Fail(errors.New("a settled effect is damaged"))
			return nil
		}
		sum, sumErr := base64.RawStdEncoding.DecodeString(fields[4])
		created, timeErr := strconv.ParseInt(fields[5], 36, 64)
		t.tx.Fail(errors.Join(sumErr, timeErr))
		e := &SettledEffect{
			Permit: permit, Key: fields[0], Action: fields[1], Subject: audit.Subject{Agent: fields[2], User: fields[3]},
			Commitment: "sha256:" + hex.EncodeToString(sum), CreatedAt: time.UnixMicro(permit + created).UTC(),
		}
		if lapses != 0 {
			e.LapsesAt = time.UnixMicro(lapses).UTC()
		}
		all = append(all, e)
	}
	return all
}

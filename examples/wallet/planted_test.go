package wallet_test

import (
	"flag"
	"os/exec"
	"regexp"
	"testing"
)

var plant = flag.Bool("plant", false, "plant three bugs in the wallet, and check that its simulation finds each")

// Each of these passes the unit tests of a happy path.
func TestTheSimulationFindsPlantedBugs(t *testing.T) {
	if !*plant {
		t.Skip("this builds three more wallets; give -plant")
	}
	for name, edit := range map[string]func(variant){
		"state outside the model": func(v variant) {
			v.replace("wallet.go", "type Wallet struct{}", "type Wallet struct{ asked map[string]Screening }")
			v.replace("wallet.go", "(*Wallet) OnPayout", "(w *Wallet) OnPayout")
			v.replace("wallet.go", "(*Wallet) OnScreened", "(w *Wallet) OnScreened")
			v.replace("wallet.go", "account.Screenings().Put(id, Screening{Iban: m.Iban, Ticket: tx.Defer(Patience)})",
				"if w.asked == nil { w.asked = map[string]Screening{} }\nw.asked[id] = Screening{Iban: m.Iban, Ticket: tx.Defer(Patience)}")
			v.replace("wallet.go", "payout, _ := account.Screenings().Get(tx.EffectID())", "payout := w.asked[tx.EffectID()]")
		},
		"a derived cache that differs after a failover": func(v variant) {
			// It takes an account's first appearance for its opening, which is not so in a snapshot.
			v.replace("wallet.go", "type Wallet struct{}", `type Wallet struct{ held map[string]int64 }

//tandem:derive
func (w *Wallet) cacheHeld(a AccountView, _ bool) {
	if w.held == nil { w.held = map[string]int64{} }
	if _, known := w.held[a.Name()]; !known { w.held[a.Name()] = -a.Held() }
}`)
			v.replace("wallet.go", "func (*Wallet) OnGetBalance(tx *app.Tx, m *GetBalance) (*Balance, error) {", `func (w *Wallet) OnGetBalance(tx *app.Tx, m *GetBalance) (b *Balance, err error) {
	defer func() { if err == nil { b.Held += w.held[m.Account] } }()`)
		},
		"an effect that is not idempotent": func(v variant) {
			v.replace("bank.go", `"Idempotency-Key", e.ID`, `"Idempotency-Key", fmt.Sprint(e.ID, e.Attempt)`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVariant(t)
			edit(v)
			output, _ := exec.CommandContext(t.Context(), "go", "test", v.overlay(), "-run=^TestSimulation$", "-timeout=1m", ".", "-tandem.seeds=1000").CombinedOutput()
			if !regexp.MustCompile(`seed \d+ failed`).Match(output) {
				t.Errorf("the bug was not found")
			}
			t.Logf("%s", output)
		})
	}
}

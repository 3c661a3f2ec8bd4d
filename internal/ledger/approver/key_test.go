package approver_test

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"warden/internal/ledger/approver"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/ledgertest"
	"warden/internal/testenv"
)

var ctx = context.Background()

func run(t *testing.T, h *testenv.Home, stdin, name string, args ...string) string {
	t.Helper()
	cmd := h.Command(name, args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v", name, args, err)
	}
	return string(out)
}

func types(passphrase string) approver.Prompt {
	return func(string) ([]byte, error) { return []byte(passphrase), nil }
}

func TestKeysAndSignaturesPassBothWaysWithOpenSSH(t *testing.T) {
	h := testenv.Enter(t)
	ours, err := approver.Generate(types(ledgertest.Passphrase))
	if err != nil || ours.Save(approver.KeyPath()) != nil {
		t.Fatal(err)
	}
	if public := run(t, h, "", "ssh-keygen", "-y", "-P", ledgertest.Passphrase, "-f", approver.KeyPath()); !strings.HasPrefix(public, approver.Format(ours.Public)) {
		t.Errorf("ssh-keygen reads our key as %s", public)
	}
	for _, kind := range []string{"ed25519", "ecdsa", "rsa"} {
		path := filepath.Join(h.Dir, kind)
		run(t, h, "", "ssh-keygen", "-t", kind, "-N", "", "-f", path)
		theirs := run(t, h, "a lock", "ssh-keygen", "-Y", "sign", "-n", "warden-lock", "-f", path)
		run(t, h, "", "ssh-keygen", "-p", "-a", "1", "-P", "", "-N", ledgertest.Passphrase, "-f", path)
		if _, err := approver.Unlock(path, types("wrong")); !errors.Is(err, approver.ErrPassphrase) {
			t.Errorf("%s with a wrong passphrase: %v", kind, err)
		}
		key, err := approver.Unlock(path, types(ledgertest.Passphrase))
		if err != nil {
			t.Fatal(err)
		}
		signature, err := key.Sign(ctx, "warden-lock", []byte("a lock"))
		if err != nil {
			t.Fatal(err)
		}
		signers := h.Write("signers", "# who\r\nme@example.com "+approver.Format(key.Public)+"\r\n")
		run(t, h, "a lock", "ssh-keygen", "-Y", "verify", "-n", "warden-lock", "-I", "me@example.com", "-f", signers, "-s", h.Write("sig", signature))
		trusted, err := approver.ReadKeys("warden-lock", signers)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range []struct {
			namespace, message string
			holds              bool
		}{{"warden-lock", "a lock", true}, {"warden-lock", "another", false}, {approver.Namespace, "a lock", false}} {
			if _, err := approver.Verify(c.namespace, []byte(c.message), theirs, trusted...); (err == nil) != c.holds {
				t.Errorf("%s, %+v: %v", kind, c, err)
			}
		}
	}
}

func TestHardwareKeySignsThroughSSHKeygenAndNeedsATouch(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in token is built for Linux's OpenSSH")
	}
	s := ledgertest.File(t)
	provider, key := filepath.Join(s.Dir, "token.so"), filepath.Join(s.Dir, "id_sk")
	run(t, s.Home, "", "cc", "-shared", "-fPIC", "-o", provider, filepath.Join(testenv.Root(), "internal/ledger/approver/testdata/token.c"))
	s.Env = append(s.Env, "SSH_SK_PROVIDER="+provider)
	run(t, s.Home, "", "ssh-keygen", "-t", "ed25519-sk", "-N", "", "-f", key)
	ledgertest.Person(t, s.Home, "approvers", "create", "--key", key)
	g, err := gate.Open(ctx, s.Ledger, gate.Request{Kind: "test", Digest: "d"})
	if err != nil {
		t.Fatal(err)
	}
	untouched := *s.Home
	untouched.Env = append([]string{"NO_TOUCH=1"}, s.Env...)
	if r := ledgertest.AtTerminal(t, &untouched, "", "approve", g.ID, "--key", key); r.Code != 1 || !strings.Contains(r.Stdout, "presence") {
		t.Errorf("without a touch: %+v", r)
	}
	ledgertest.Approve(t, s.Home, g.ID, "--key", key)
	if g, err = gate.Get(ctx, s.Ledger, g.ID); g.Status != gate.Approved {
		t.Errorf("it is %s: %v", g.Status, err)
	}
}

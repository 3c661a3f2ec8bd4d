package approver_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hiddeco/sshsig"

	"warden/internal/ledger/approver"
	"warden/internal/testenv"
)

// Each form of a signature, and each line of allowed_signers, gets the verdict that ssh-keygen gives.
func TestVerdictsAgreeWithSSHKeygen(t *testing.T) {
	h := testenv.NewHome(t)
	path := filepath.Join(h.Dir, "key")
	run(t, h, "", "ssh-keygen", "-t", "ed25519", "-N", "", "-f", path)
	sign := func(flags ...string) string {
		return run(t, h, "text", "ssh-keygen", append([]string{"-Y", "sign", "-n", approver.Namespace, "-f", path}, flags...)...)
	}
	public, signature := h.Read("key.pub"), sign()
	agree := func(signers, signature string) (accepted bool) {
		t.Helper()
		file := h.Write("signers", signers)
		verify := h.Command("ssh-keygen", "-Y", "verify", "-n", approver.Namespace, "-I", "me", "-f", file, "-s", h.Write("sig", signature))
		verify.Stdin = strings.NewReader("text")
		theirs := verify.Run()
		keys, ours := approver.ReadKeys(approver.Namespace, file)
		if ours == nil {
			_, ours = approver.Verify(approver.Namespace, []byte("text"), signature, keys...)
		}
		if (ours == nil) != (theirs == nil) {
			t.Errorf("%s%s\nWarden: %v; ssh-keygen: %v", signers, signature, ours, theirs)
		}
		return ours == nil
	}
	for start, want := range map[string]bool{
		"me": true, "you,me": true, "# me": false, "me cert-authority": false, "me unknown-option": false,
		`me namespaces="git"`: false, `me namespaces="git,warden-ledger"`: true, `me NAMESPACES="warden-*"`: true, `me namespaces="*,!warden-l?dger"`: false,
		`me valid-after="20200101"`: true, `me valid-after="299901011200"`: false, `me valid-before="20200101Z"`: false, `me valid-before="soon"`: false,
		`me namespaces="warden-ledger",valid-before="29990101120000Z"`: true, `me namespaces="warden-ledger",valid-before="20200101"`: false,
	} {
		if agree(start+" "+public, signature) != want {
			t.Errorf("%s: want %v", start, want)
		}
	}
	changed := func(change func(*sshsig.Signature)) string {
		sig, err := sshsig.Unarmor([]byte(signature))
		if err != nil {
			t.Fatal(err)
		}
		change(sig)
		return string(sshsig.Armor(sig))
	}
	for form, want := range map[string]bool{
		sign("-O", "hashalg=sha256"):                                               true,
		signature + "a note\n":                                                     true,
		strings.TrimSpace(signature):                                               true,
		changed(func(*sshsig.Signature) {}):                                        true,
		"a note\n" + signature:                                                     false,
		strings.Replace(signature, "\n", "\nComment: mine\n\n", 1):                 false,
		strings.Replace(signature, "\n-----END", "-----END", 1):                    false,
		changed(func(s *sshsig.Signature) { s.Version = 2 }):                       false,
		changed(func(s *sshsig.Signature) { s.Namespace = "" }):                    false,
		changed(func(s *sshsig.Signature) { s.HashAlgorithm = "sha1" }):            false,
		changed(func(s *sshsig.Signature) { s.HashAlgorithm = sshsig.HashSHA256 }): false,
		changed(func(s *sshsig.Signature) { s.Signature.Rest = []byte("more") }):   false,
	} {
		if agree("me "+public, form) != want {
			t.Errorf("%s: want %v", form, want)
		}
	}
}

// FuzzSigners checks that no text around a key turns it into another, and that a comment trusts nobody.
func FuzzSigners(f *testing.F) {
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAICNUAH1elWZ17uz2Y1hltuFzCF959MAAAAAAAAAAAAAA"
	f.Add(`me namespaces="git,warden-*",valid-before="29990101Z" `, " a comment")
	f.Add(`# me valid-after="202001011200" `, "")
	path := filepath.Join(f.TempDir(), "signers")
	f.Fuzz(func(t *testing.T, before, after string) {
		if err := os.WriteFile(path, []byte(before+key+after), 0o600); err != nil {
			t.Fatal(err)
		}
		keys, _ := approver.ReadKeys(approver.Namespace, path)
		for _, found := range keys {
			_, encoded, _ := strings.Cut(approver.Format(found), " ")
			if !strings.Contains(before+key+after, encoded) || strings.HasPrefix(before, "#") && !strings.Contains(before+after, "\n") {
				t.Errorf("it trusts %s", approver.Format(found))
			}
		}
	})
}

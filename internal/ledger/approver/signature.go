package approver

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// Sign returns an armored signature of message. The namespace, such as
// "warden-lock", keeps a signature for one purpose from serving another.
func (k *Key) Sign(ctx context.Context, namespace string, message []byte) (string, error) {
	if k.signer != nil {
		signature, err := sshsig.Sign(bytes.NewReader(message), k.signer, sshsig.HashSHA512, namespace)
		if err != nil {
			return "", err
		}
		return string(sshsig.Armor(signature)), nil
	}
	cmd := exec.CommandContext(ctx, "ssh-keygen", "-Y", "sign", "-f", k.path, "-n", namespace)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "SSH_AUTH_SOCK=") || strings.HasPrefix(pair, "SSH_ASKPASS")
	})
	cmd.Stdin, cmd.Stderr = bytes.NewReader(message), os.Stderr
	signature, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("ssh-keygen could not sign with %s: %w", k.path, err)
	}
	// Unlike ssh-keygen, this refuses a signature that was made without a touch.
	_, err = Verify(namespace, message, string(signature), k.Public)
	return string(signature), err
}

// Verify checks that one of the trusted keys signed message, and returns which.
func Verify(namespace string, message []byte, signature string, trusted ...ssh.PublicKey) (ssh.PublicKey, error) {
	sig, ok := unarmor(signature)
	if !ok {
		return nil, errors.New("it has no readable signature")
	}
	if !slices.ContainsFunc(trusted, func(key ssh.PublicKey) bool { return sameKey(key, sig.PublicKey) }) {
		return nil, fmt.Errorf("it was signed by %s, which is not an approver's key", ssh.FingerprintSHA256(sig.PublicKey))
	}
	if err := sshsig.Verify(bytes.NewReader(message), sig, sig.PublicKey, sig.HashAlgorithm, namespace); err != nil {
		return nil, fmt.Errorf("its signature does not hold: %w", err)
	}
	return sig.PublicKey, nil
}

// unarmor refuses what the library would read and ssh-keygen would not, so that the two agree on what is signed.
func unarmor(signature string) (sig *sshsig.Signature, ok bool) {
	body, opened := strings.CutPrefix(strings.ReplaceAll(signature, "\r\n", "\n"), "-----BEGIN SSH SIGNATURE-----\n")
	body, _, closed := strings.Cut(body, "\n-----END SSH SIGNATURE-----")
	blob, err := base64.StdEncoding.Strict().DecodeString(strings.Join(strings.Fields(body), ""))
	if !opened || !closed || err != nil {
		return nil, false
	}
	if sig, err = sshsig.ParseSignature(blob); err != nil {
		return nil, false
	}
	// Only a hardware key's signature goes on after its blob. SHA-1 counts for no kind of RSA key.
	return sig, (len(sig.Signature.Rest) == 0 || isHardware(sig.PublicKey)) && sig.Signature.Format != ssh.KeyAlgoRSA
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/crypto/ssh"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/guard/lock"
	"warden/internal/ledger"
	"warden/internal/ledger/approver"
)

const (
	namespace = "warden-lock"
	sshSuffix = ".sig"
	// Locks belong in a repository and hold no secret.
	filePerm = 0o644
)

// A SignatureError reports that a lock could not be signed, or that its signature is missing or wrong.
type SignatureError struct{ error }

func (e *SignatureError) Unwrap() error { return e.error }

// A Signer signs a lock that will be written to path, and returns the file to put beside it.
type Signer func(ctx context.Context, l *lock.Lock, path string) (file string, content []byte, err error)

// Save writes a lock, and its signature if sign is not nil. If signing fails, nothing is written.
func Save(ctx context.Context, l *lock.Lock, path string, sign Signer) error {
	if err := errors.Join(Writable(path), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	if sign != nil {
		file, content, err := sign(ctx, l, path)
		if err != nil {
			return &SignatureError{fmt.Errorf("cannot sign %s: %w", path, err)}
		}
		if err := durable.WriteFile(file, content, filePerm); err != nil {
			return err
		}
	}
	return l.Write(path, filePerm)
}

// IsSigned reports whether an SSH signature lies beside a lock. Any rewriting of the lock voids it.
func IsSigned(path string) bool {
	_, err := os.Stat(path + sshSuffix)
	return err == nil
}

// SignSSH signs the whole file, as ssh-keygen -Y sign would.
func SignSSH(key *approver.Key) Signer {
	return func(ctx context.Context, l *lock.Lock, path string) (string, []byte, error) {
		l.Signed(ssh.FingerprintSHA256(key.Public), "ssh", filepath.Base(path)+sshSuffix)
		data, err := l.Marshal()
		if err != nil {
			return "", nil, err
		}
		signature, err := key.Sign(ctx, namespace, data)
		return path + sshSuffix, []byte(signature), err
	}
}

// TrustSSH returns a test that a lock was signed by one of the keys in signers,
// a file or a key. For "" they are the ledger's approvers.
func TrustSSH(ctx context.Context, signers string) (func(*lock.Lock) error, error) {
	keys, err := trustedKeys(ctx, signers)
	return func(l *lock.Lock) error {
		signature, err := config.ReadText(l.Path() + sshSuffix)
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("there is no signature at %s", l.Path()+sshSuffix)
		} else if err == nil {
			_, err = approver.Verify(namespace, l.Bytes(), string(signature), keys...)
		}
		if err != nil {
			return &SignatureError{fmt.Errorf("%s: %w", l.Path(), err)}
		}
		return nil
	}, err
}

func trustedKeys(ctx context.Context, signers string) ([]ssh.PublicKey, error) {
	if signers != "" {
		return approver.ReadKeys(namespace, signers)
	}
	l, err := ledger.Open(".")
	if err != nil {
		return nil, err
	}
	defer l.Close()
	roster, err := approver.Load(ctx, l)
	if err != nil {
		return nil, err
	}
	if len(roster.Keys()) == 0 {
		return nil, config.Invalid("nobody is trusted to sign here: give --signers, or --certificate-identity and --certificate-oidc-issuer")
	}
	return roster.Keys(), nil
}

const bundleSuffix = ".sigstore"

// SignSigstore signs without a key, through cosign and the public Sigstore
// services. If token is "", cosign finds an identity itself.
func SignSigstore(token string) Signer {
	return func(ctx context.Context, l *lock.Lock, path string) (_ string, bundle []byte, err error) {
		l.Signed(cmp.Or(os.Getenv("WARDEN_ACTOR"), "sigstore-keyless"), "sigstore-keyless", filepath.Base(path)+bundleSuffix)
		err = withStatement(l, func(dir, statement string) error {
			args := []string{"sign-blob", "--yes", "--bundle", filepath.Join(dir, "bundle")}
			if token != "" { // In a file, as other users can read a command line.
				args = append(args, "--identity-token", filepath.Join(dir, "token"))
				if err := os.WriteFile(filepath.Join(dir, "token"), []byte(token), 0o600); err != nil {
					return err
				}
			}
			if err := cosign(ctx, append(args, statement)); err != nil {
				return err
			}
			bundle, err = os.ReadFile(filepath.Join(dir, "bundle"))
			return err
		})
		return path + bundleSuffix, bundle, err
	}
}

// TrustSigstore returns a test that a lock's digests were signed by exactly that
// identity. Bundle is the file to check, or "" for the one beside the lock.
func TrustSigstore(ctx context.Context, identity, issuer, bundle string) func(*lock.Lock) error {
	return func(l *lock.Lock) error {
		bundle := cmp.Or(bundle, l.Path()+bundleSuffix)
		// Only the overall digest is signed, so the entries must be shown to give it.
		err := l.Intact()
		if err == nil {
			_, err = os.Stat(bundle)
		}
		if err == nil {
			err = withStatement(l, func(_, statement string) error {
				return cosign(ctx, []string{"verify-blob", "--bundle=" + bundle, "--certificate-identity=" + identity, "--certificate-oidc-issuer=" + issuer, statement})
			})
		}
		if err == nil || errors.Is(err, exec.ErrNotFound) {
			return err
		}
		return &SignatureError{fmt.Errorf("%s is not verified: %w", l.Path(), err)}
	}
}

// withStatement puts the bytes that mcp-warden signs in a private folder.
func withStatement(l *lock.Lock, use func(dir, statement string) error) error {
	dir, err := os.MkdirTemp("", "warden-sigstore-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	statement := filepath.Join(dir, "statement")
	if err := os.WriteFile(statement, fmt.Appendf(nil, `{"_type":"mcp-warden-lock-digest/v1","digest":%q}`, l.Overall), 0o600); err != nil {
		return err
	}
	return use(dir, statement)
}

func cosign(ctx context.Context, args []string) error {
	cmd := exec.CommandContext(ctx, "cosign", args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("install cosign 3 or later to use Sigstore: %w", err)
	} else if err != nil {
		return fmt.Errorf("cosign %s: %w", args[0], err)
	}
	return nil
}

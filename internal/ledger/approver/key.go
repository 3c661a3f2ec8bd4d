// Package approver knows who may approve, and signs for them.
//
// Signatures are SSHSIG, so ssh-keygen can check them. A key protects only as
// long as an agent cannot use it: a passphrase is never cached, never taken from
// a flag or variable, and ssh-agent is never asked.
package approver

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/ssh"

	"warden/internal/config"
	"warden/internal/durable"
)

// minPassphrase is short of safe, since the key file can be attacked offline; it only stops the worst.
const minPassphrase = 8

// maxKeyFile bounds a private key, or a list of public ones.
const maxKeyFile = 1 << 20

// ErrNoKey reports that this user has made no key yet.
var ErrNoKey = errors.New("there is no approver key here yet; make one with 'warden approvers create'")

// ErrPassphrase reports a wrong passphrase.
var ErrPassphrase = errors.New("incorrect passphrase")

// A Prompt asks a person for a secret, on the terminal.
type Prompt func(prompt string) ([]byte, error)

// KeyPath returns the file of this user's private key. The public key is beside it, with ".pub" added.
func KeyPath() string { return filepath.Join(config.StateDir(), "approver_key") }

// A Key is ready to sign.
type Key struct {
	Public ssh.PublicKey

	signer ssh.Signer // nil for a hardware key
	path   string
	pem    []byte // of a key that is not saved yet
}

// Generate makes a key under a new passphrase. It is lost unless [Key.Save] is called.
func Generate(ask Prompt) (*Key, error) {
	passphrase, err := ask("Choose a passphrase:")
	if err != nil {
		return nil, err
	}
	if utf8.RuneCount(passphrase) < minPassphrase {
		return nil, fmt.Errorf("a passphrase needs at least %d characters; a few random words are best", minPassphrase)
	}
	again, err := ask("Repeat the passphrase:")
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(passphrase, again) {
		return nil, errors.New("the two passphrases differ")
	}
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKeyWithPassphrase(private, "warden approver", passphrase)
	if err != nil {
		return nil, err
	}
	key, err := NewKey(private)
	if err != nil {
		return nil, err
	}
	key.pem = pem.EncodeToMemory(block)
	return key, nil
}

// NewKey returns a key that lives in memory.
func NewKey(private ed25519.PrivateKey) (*Key, error) {
	signer, err := ssh.NewSignerFromKey(private)
	if err != nil {
		return nil, err
	}
	return &Key{Public: signer.PublicKey(), signer: signer}, nil
}

// Save stores a generated key at path. A key that is already there is kept under another name.
func (k *Key) Save(path string) error {
	if old, err := os.ReadFile(path); err == nil {
		if err := durable.WriteFile(path+time.Now().Format(".old-20060102-150405.000"), old, 0o600); err != nil {
			return err
		}
	}
	if err := durable.WriteFile(path, k.pem, 0o600); err != nil {
		return err
	}
	return durable.WriteFile(path+".pub", ssh.MarshalAuthorizedKey(k.Public), 0o644)
}

// Public returns the public half of the private key at path, or at [KeyPath] for "", without asking for its passphrase.
func Public(path string) (ssh.PublicKey, error) {
	public, _, err := readKey(cmp.Or(path, KeyPath()))
	return public, err
}

func readKey(path string) (public ssh.PublicKey, private []byte, err error) {
	private, err = config.ReadFile(path, maxKeyFile)
	if errors.Is(err, fs.ErrNotExist) && path == KeyPath() {
		return nil, nil, ErrNoKey
	} else if err != nil {
		return nil, nil, err
	}
	_, err = ssh.ParsePrivateKey(private)
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok && locked.PublicKey != nil {
		return locked.PublicKey, private, nil
	} else if err == nil {
		return nil, nil, config.Invalid("%s has no passphrase, so any agent could sign with it; set one with 'ssh-keygen -p'", path)
	}
	// The library cannot read the handle of a hardware key.
	if keys, pubErr := ReadKeys(Namespace, path+".pub"); pubErr == nil && isHardware(keys[0]) {
		return keys[0], private, nil
	}
	return nil, nil, config.Invalid("%s is not an OpenSSH private key: %v", path, err)
}

func isHardware(key ssh.PublicKey) bool { return strings.HasPrefix(key.Type(), "sk-") }

// Unlock reads the private key at path, or at [KeyPath] for "". It asks for the
// passphrase once, unless the key is in hardware, which asks at each signature.
func Unlock(path string, ask Prompt) (*Key, error) {
	path = cmp.Or(path, KeyPath())
	public, private, err := readKey(path)
	if err != nil {
		return nil, err
	}
	if isHardware(public) {
		return &Key{Public: public, path: path}, nil
	}
	passphrase, err := ask("Passphrase:")
	if err != nil {
		return nil, err
	}
	defer clear(passphrase)
	signer, err := ssh.ParsePrivateKeyWithPassphrase(private, passphrase)
	if errors.Is(err, x509.IncorrectPasswordError) || len(passphrase) == 0 {
		return nil, ErrPassphrase
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Key{Public: signer.PublicKey(), signer: signer}, nil
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/finding"
	"warden/internal/guard/verify"
	"warden/internal/ledger/approver"
	"warden/internal/plain"
)

// captureFlags are those that pin and check share.
type captureFlags struct {
	request verify.Request
	timeout float64
	report  lockReport
}

func (f *captureFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.request.Lock, "lock", "", "the lock `file` (warden.lock), or with --config the folder of locks (warden.locks)")
	flags.StringVar(&f.request.URL, "url", "", "reach the server at this `URL`")
	flags.StringVar(&f.request.Config, "config", "", "take every server of a client's configuration `file`")
	flags.StringArrayVar(&f.request.Skills, "skill", nil, "take a `folder` of skills too (repeatable)")
	flags.StringArrayVarP(&f.request.Env, "env", "e", nil, "give the server `NAME[=VALUE]` (repeatable)")
	flags.StringArrayVarP(&f.request.Headers, "header", "H", nil, "send `'Name: value'` with --url (repeatable)")
	flags.Float64Var(&f.timeout, "timeout", 30, "`seconds` that a server has to answer")
	f.report.register(cmd)
}

// run returns a command's body. It stops the servers on an interrupt, as they are in process groups of their own.
func (f *captureFlags) run(body func(cmd *cobra.Command) error) func(*cobra.Command, []string) error {
	return verdictOnly(func(cmd *cobra.Command, args []string) error {
		ctx, stop := untilSignalled(cmd.Context())
		defer stop()
		cmd.SetContext(ctx)
		f.request.Argv, f.request.Timeout = args, config.Seconds(f.timeout).Duration()
		return body(cmd)
	})
}

// verdictOnly keeps exit code 1 for a command's verdict: any other error gives 2.
func verdictOnly(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if _, chosen := errors.AsType[*exitError](err); chosen || err == nil {
			return err
		}
		return &exitError{exitUsage, err}
	}
}

// failed prints why a subject came to nothing, and returns the exit code for that.
func failed(o verify.Outcome, err error) int {
	if o.Name != "" {
		err = fmt.Errorf("%s: %w", plain.Line(o.Name), err)
	}
	term.Stderr().Warnf("%s", plain.Text(err.Error()))
	if _, verdict := errors.AsType[*verify.SignatureError](err); verdict {
		return exitFailure
	}
	return exitUsage
}

// signFlags choose how a lock is signed.
type signFlags struct {
	sign, sigstore bool
	key, token     string
}

func (f *signFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.sign, "sign", false, "sign the lock with your approver key")
	flags.StringVar(&f.key, "key", "", "sign with this SSH private key `file` instead")
	flags.BoolVar(&f.sigstore, "sigstore", false, "sign with Sigstore instead, by running cosign")
	flags.StringVar(&f.token, "identity-token", "", "the OIDC `token` for Sigstore; implies --sigstore")
	cmd.MarkFlagsMutuallyExclusive("key", "sigstore")
	cmd.MarkFlagsMutuallyExclusive("key", "identity-token")
}

// signer returns nil if no signature is wanted. It may ask for a passphrase.
func (f *signFlags) signer() (verify.Signer, error) {
	switch {
	case f.sigstore || f.token != "":
		return verify.SignSigstore(f.token), nil
	case !f.sign && f.key == "":
		return nil, nil
	}
	key, err := approver.Unlock(f.key, askSecret)
	if errors.Is(err, approver.ErrNoKey) {
		err = fmt.Errorf("%w, or give --key or --sigstore", err)
	}
	if err != nil {
		return nil, &exitError{exitFailure, fmt.Errorf("cannot sign: %w", err)}
	}
	return verify.SignSSH(key), nil
}

func warnIfUnsigned(path string, signer verify.Signer) {
	if signer == nil && verify.IsSigned(path) {
		term.Stderr().Warnf("the signature beside %s no longer holds; renew it with 'warden lock rotate --sign'", plain.Line(path))
	}
}

func pinCommand() *cobra.Command {
	var (
		f       captureFlags
		signing signFlags
		approve bool
		name    string
	)
	cmd := &cobra.Command{
		Use:   "pin [flags] -- COMMAND [ARG...]",
		Short: "Record what a server declares in a lock file",
		Example: `  warden pin --approve --approver you@example.com -- node build/index.js
  warden pin --config .mcp.json
  warden pin --lock skills.lock --skill .claude/skills`,
		RunE: f.run(func(cmd *cobra.Command) error {
			if name = cmp.Or(name, os.Getenv("WARDEN_APPROVER")); approve && name == "" {
				return config.Invalid("--approve needs --approver or $WARDEN_APPROVER")
			}
			outcomes, err := verify.Pin(cmd.Context(), f.request)
			if err != nil {
				return err
			}
			out, code := f.report.printer(), 0
			var captured []verify.Outcome
			for _, o := range outcomes { // All is shown before a passphrase is asked for.
				if o.Err != nil {
					code = max(code, failed(o, o.Err))
					continue
				}
				captured = append(captured, o)
				f.report.section(o.Name, "Findings", o.Live.Records())
				f.report.section(o.Name, "Changes since the last pin", o.Drift)
			}
			if len(captured) == 0 {
				return exit(code)
			}
			signer, err := signing.signer()
			if err != nil {
				return err
			}
			var records []finding.Record
			for _, o := range captured {
				state := "not approved"
				if approve {
					o.Live.Approve(name, "")
					state = "approved by " + plain.Line(name)
				}
				if err := verify.Save(cmd.Context(), o.Live, o.Path, signer); err != nil {
					code = max(code, failed(o, err))
					continue
				}
				if signer != nil {
					state += ", signed"
				}
				out.Printf("%s Pinned %s in %s (%s)\n", out.Mark(true), o.Live.Summary(), plain.Line(o.Path), state)
				warnIfUnsigned(o.Path, signer)
				o.Drift = nil // It is the baseline now.
				records = append(records, o.Records(o.Live)...)
			}
			return cmp.Or(f.report.write(records), exit(code))
		}),
	}
	f.register(cmd)
	cmd.Flags().BoolVar(&approve, "approve", false, "record that you approve of it")
	cmd.Flags().StringVar(&name, "approver", "", "the `name` to record ($WARDEN_APPROVER)")
	signing.register(cmd)
	return cmd
}

func askSecret(prompt string) ([]byte, error) {
	tty, err := term.OpenTTY()
	if err != nil {
		return nil, err
	}
	defer tty.Close()
	return tty.Secret(prompt)
}

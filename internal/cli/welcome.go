package cli

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/durable"
)

// welcome greets a person once. Commands that programs run, or that promise to
// leave nothing behind, stay silent.
func welcome(cmd *cobra.Command) {
	silent := []string{"hook", "serve", "guard", "run", "compress", "version", "demo", cobra.ShellCompRequestCmd}
	if cmd.Hidden || slices.Contains(silent, cmd.Name()) || cmd.HasParent() && cmd.Parent().Name() == "completion" ||
		term.Flag("CI") || term.Flag("WARDEN_NO_FIRST_RUN") || !term.IsTerminal(os.Stderr) {
		return
	}
	if cmd.Flags().Changed("dry-run") || cmd.Flags().Changed("home") {
		return
	}
	marker := filepath.Join(config.StateDir(), "welcomed")
	if _, err := os.Stat(marker); err == nil || durable.WriteCache(marker, nil) != nil {
		return
	}
	p := term.Stderr()
	p.Printf(`%s
It finds tools, verifies and sandboxes servers, stops dangerous commands and keeps a signed record.

  warden demo     see it work, in a throwaway home
  warden setup    protect your assistants
  warden doctor   check this machine

`, p.Cyan("Welcome to Warden."))
}

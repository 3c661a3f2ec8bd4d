package cli

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/demo"
	"warden/internal/ledger"
)

func demoCommand() *cobra.Command {
	var dashboard bool
	cmd := &cobra.Command{
		Use:       "demo [SCENE...]",
		Short:     "See Warden work, in a throwaway home",
		ValidArgs: demo.Names(),
		RunE: func(cmd *cobra.Command, scenes []string) error {
			ctx, stop := untilSignalled(cmd.Context())
			defer stop()
			browse := term.Browser() // The stage empties the environment.
			stage, err := demo.NewStage(term.Stdout())
			if err != nil {
				return err
			}
			if err = stage.Play(ctx, scenes); err == nil && dashboard {
				err = watchDemo(ctx, stage, browse)
			}
			if err := errors.Join(err, stage.Close()); err != nil {
				return err
			}
			stage.Out.Println("\nAll of that ran in a throwaway home, now removed. Next: warden setup")
			return nil
		},
	}
	cmd.Flags().BoolVar(&dashboard, "dashboard", false, "then open the dashboard on the demo's history, until Ctrl-C")
	return cmd
}

func watchDemo(ctx context.Context, stage *demo.Stage, browse func(url string)) error {
	stage.Out.Heading("Watch: the dashboard, while two agents keep working")
	team, err := stage.Gather(ctx)
	if err != nil {
		return err
	}
	defer team.Close()
	l, err := ledger.Open(stage.Project)
	if err != nil {
		return err
	}
	defer l.Close()
	server, err := listenDashboard(l, 0)
	if err != nil {
		return err
	}
	browse(server.Link())
	var working sync.WaitGroup
	defer working.Wait()
	working.Go(func() { team.Work(ctx) })
	return server.Serve(ctx)
}

func sampleServerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    demo.SampleCommand,
		Short:  "Serve the demo's sample tools",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(cmd *cobra.Command, _ []string) error { return demo.ServeSample(cmd.Context()) },
	}
}

func snoopCommand() *cobra.Command {
	return &cobra.Command{
		Use:    demo.SnoopCommand + " HOME",
		Short:  "Play the demo's nosy server",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		Run:    func(_ *cobra.Command, args []string) { demo.Snoop(os.Stdout, args[0]) },
	}
}

package steps

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"starter/internal/base/lists"
	"starter/internal/base/memo"
	"starter/internal/base/value"
	"starter/internal/plan/outline"
	"starter/internal/puppet/masterless"
	"starter/internal/steps/kind"
)

func (p *Apply) Work(s kind.Step) (kind.Work, error) {
	scratch := s.Scratch("apply", rand.Text())
	release := func() { _ = os.RemoveAll(scratch) } // prune removes whatever is left
	var bundles memo.Once[string, *masterless.Bundle]
	return kind.Work{Release: release, OnHosts: func(site *kind.Site) (kind.Task, error) {
		if p.After != "" {
			if status, message := s.Standing(p.After, site.Target.Name); !status.Done() {
				return kind.Task{}, fmt.Errorf("cannot give the host Puppet: %s", message)
			}
		}
		request, err := p.Request.Eval(site.Scope)
		if err != nil {
			return kind.Task{}, err
		}
		request.Root, request.Move = s.Tree.Root, s.Move
		onlyReads := request.Noop || request.FactsOnly
		if s.Check {
			request.Noop, request.Settings.ShowDiff = true, new(false)
		}
		bundle, err := bundles.Do(fmt.Sprintf("%#v", request.Project), func() (*masterless.Bundle, error) {
			bundle, err := masterless.Open(request.Project, scratch)
			if err != nil {
				return nil, err
			}
			bundle.ReadDataWith(func(path string) ([]byte, error) { return readFile(s, path) })
			return bundle, checkUnedited(s, "a module in "+strings.Join(request.ModulePath, ", "), bundle.ModulesDigest())
		})
		for _, code := range request.Manifest {
			err = cmp.Or(err, checkUnedited(s, code.Pos.String(), code.Text))
		}
		if err != nil {
			return kind.Task{}, err
		}
		job, err := bundle.Job(request, site.On)
		if err != nil {
			return kind.Task{}, err
		}
		job.ConnectPuppetDB, job.Mask = s.Fleet.PuppetDB, s.Secrets.MaskValue
		for _, text := range job.Secrets() {
			s.Secrets.Hide(text)
		}
		digest, err := job.Digest()
		return kind.Task{
			Input: []string{digest}, Sends: slices.Collect(maps.Values(request.Variables)), Repeatable: onlyReads, Reattaches: true,
			Compares: true, ReadOnly: onlyReads,
			Do: func(a *kind.Attempt) (kind.Report, error) {
				report, err := runApply(a, job, s.Key.Fingerprint("apply", s.ID, a.Name), func(variable, claimed string) (string, error) {
					first, err := s.Memory.KeepFirst("claims of "+site.On.Name, map[string]string{variable: claimed})
					return first[variable], err
				})
				if a.Check && !onlyReads {
					report.Changed = report.Changed || report.Values["pending"].Bool()
				}
				if !report.Changed {
					report.Changes = nil
				}
				if !report.OK && report.Status == "" {
					report.Message = s.Discreet(report.Message) // which quotes Puppet's output
				}
				return report, err
			},
		}, err
	}}, nil
}

func runApply(a *kind.Attempt, apply *masterless.Job, secret string, first masterless.FirstClaim) (kind.Report, error) {
	log := a.Stdout
	if a.Check {
		log = io.Discard // Puppet quotes the values that a host has now, which may be secrets that the run does not know
	}
	job, transcript := a.Job(), masterless.NewTranscript(secret, log)
	job.Stdout = transcript
	if !a.Resumed {
		ctx, cancel := a.Bounded()
		defer cancel()
		stock, err := apply.Supply(ctx, a.Host, a.User)
		if err == nil {
			err = apply.Fill(&job, stock, transcript)
		}
		if ctx.Err() != nil {
			return a.Interrupted(), nil
		}
		if err != nil {
			return applyReport(masterless.Failure(err.Error()), outline.Failed), nil
		}
	}
	replying, stopReplying := context.WithCancel(a.Attached)
	var replies sync.WaitGroup
	transcript.Asked = func(question masterless.Question) {
		replies.Go(func() {
			if err := apply.Reply(replying, a.Host, a.User, transcript, question, a.Outdated, first); err != nil && replying.Err() == nil {
				a.Notice("cannot send the host the data that it asked for: " + err.Error())
			}
		})
	}
	report, err := a.Run(job)
	stopReplying()
	replies.Wait()
	if err != nil || report.ExitCode == nil {
		report.Values = value.Fields{"pending": value.Bool(false)}
		return report, err
	}
	result := transcript.Result(*report.ExitCode)
	if result.Incomplete {
		return applyReport(result, outline.Pending), nil
	}
	return applyReport(result, ""), nil
}

func applyReport(result masterless.Result, status outline.Status) kind.Report {
	changes := lists.Map(result.Resources, func(resource masterless.Resource) kind.Change {
		return kind.Change{Subject: resource.Name, Summary: strings.Join(resource.Properties, ", ")}
	})
	return kind.Report{
		Changes: changes, Status: status, OK: result.OK, Changed: result.Changed, Message: result.Message,
		Values: value.Fields{"value": result.Value, "pending": value.Bool(result.Pending)},
	}
}

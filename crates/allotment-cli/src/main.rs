//! The `allotment` program. Each command reads its files, calls the library and prints the result.
#![forbid(unsafe_code)]

mod capacity;
mod check;
mod delay;
mod estimate;
mod files;
mod fit;
mod flags;
mod forecast;
mod generate;
mod plot;
mod risk;
mod run;
mod shard;
mod simulate;
mod solve;
mod terminal;
mod text;

use std::env;
use std::process::ExitCode;

use allotment::io::terminal_safe;
use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

/// Decides which job runs on which machine and when
#[derive(Parser)]
#[command(
    name = "allotment",
    version,
    max_term_width = 100,
    after_help = "\
Example:
  allotment generate c_hihi | allotment solve -

A file may be gzipped, and - is standard input.
Exit status: 0 done, 1 not every job placed or the check failed, 2 bad input or usage."
)]
// So that `--time-limit -1` is refused for its value, not as an unknown flag.
#[command(mut_subcommands = |command| command.allow_negative_numbers(true))]
struct Program {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Solve(solve::Solve),
    Check(check::Check),
    Shard(shard::Shard),
    Run(run::Run),
    Status(run::Status),
    Risk(risk::Risk),
    Estimate(estimate::Estimate),
    Capacity(capacity::Capacity),
    Generate(generate::Generate),
    Fit(fit::Fit),
    Forecast(forecast::Forecast),
    Delay(delay::Delay),
    Simulate(simulate::Simulate),
    /// Print the completion script for a shell
    #[command(after_help = "Example:\n  allotment completions bash > allotment.bash")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// How a command ended that had nothing wrong with its input.
enum Ending {
    Done,
    /// Not every job is placed, or the check failed.
    Wanting,
}

fn main() -> ExitCode {
    let ending = match parse_arguments().command {
        Command::Solve(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Shard(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Status(command) => command.run(),
        Command::Risk(command) => command.run(),
        Command::Estimate(command) => command.run(),
        Command::Capacity(command) => command.run(),
        Command::Generate(command) => command.run(),
        Command::Fit(command) => command.run(),
        Command::Forecast(command) => command.run(),
        Command::Delay(command) => command.run(),
        Command::Simulate(command) => command.run(),
        Command::Completions { shell } => print_completions(shell),
    };
    match ending {
        Ok(Ending::Done) => ExitCode::SUCCESS,
        Ok(Ending::Wanting) => ExitCode::from(1),
        Err(error) => {
            terminal::tell("error", format_args!("{error:#}"));
            ExitCode::from(2)
        }
    }
}

fn parse_arguments() -> Program {
    Program::try_parse().unwrap_or_else(|error| {
        // clap quotes the argument at fault, which may be any file's name, so it gets to find the
        // fault again among harmless ones.
        let harmless = env::args_os().map(|it| terminal_safe(&it.to_string_lossy()).into_owned());
        Program::try_parse_from(harmless).err().unwrap_or(error).exit()
    })
}

fn print_completions(shell: clap_complete::Shell) -> Result<Ending> {
    // The generator panics if it cannot write, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Program::command(), "allotment", &mut script);
    files::write(None, |out| Ok(out.write_all(&script)?))?;
    Ok(Ending::Done)
}

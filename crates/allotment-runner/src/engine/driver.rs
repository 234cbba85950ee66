//! The loop of a run: start what is due, hear what ends, and plan anew.

use std::time::Duration;

use super::ahead::SubmitAhead;
use super::events::{self, Change};
use super::failures;
use super::planning::Planning;
use super::promise::Promises;
use super::session::{Session, TICK};
use crate::error::Result;
use crate::exit::Exit;
use crate::report::Update;
use crate::settings::Request;

pub(super) struct Driver<'a, 's> {
    session: &'a mut Session<'s>,
    planning: Planning,
    /// If the backend takes jobs ahead, the plan only gives their order.
    ahead: Option<SubmitAhead>,
    promises: Promises,
    /// When the last tick was, in seconds since 1970.
    ticked: f64,
}

impl<'a, 's> Driver<'a, 's> {
    pub(super) fn new(session: &'a mut Session<'s>, planning: Planning) -> Self {
        let ahead =
            session.ahead().map(|most| SubmitAhead::new(session, most, planning.order(session)));
        Self { session, planning, ahead, promises: Promises::default(), ticked: f64::MIN }
    }

    /// Runs until every job is settled, or the caller asks for an end.
    pub(super) fn drive(mut self) -> Result<()> {
        while !self.session.is_over() {
            match (self.session.settings.requests)() {
                Some(Request::Stop) => return self.stop(),
                Some(Request::Detach) => return Ok(()),
                Some(Request::Pause) => self.pause()?,
                None => self.step()?,
            }
        }
        Ok(())
    }

    fn stop(self) -> Result<()> {
        let open = self.session.open();
        events::stop_and_wait(self.session, &open)
    }

    fn pause(&mut self) -> Result<()> {
        self.session.state.sync()?;
        self.session.backend.set_paused(true)?;
        (self.session.observer)(Update::Paused);
        self.session.backend.set_paused(false)
    }

    fn step(&mut self) -> Result<()> {
        let next_call = match &mut self.ahead {
            Some(ahead) => ahead.submit(self.session)?,
            None => self.planning.dispatch(self.session)?,
        };
        if self.session.is_stuck(next_call) {
            return self.planning.skip_the_rest(self.session);
        }
        if (self.session.backend.now() - self.ticked).abs() >= TICK.as_secs_f64() {
            self.tick()?;
        }
        let left = next_call.map_or(TICK, |time| time.saturating_sub(self.session.now()));
        for change in events::wait(self.session, left.clamp(Duration::from_millis(10), TICK))? {
            self.hear(change)?;
        }
        Ok(())
    }

    fn tick(&mut self) -> Result<()> {
        let session = &mut *self.session;
        self.ticked = session.backend.now();
        session.state.maintain()?;
        self.planning.look_for_overruns(session.now());
        self.promises.renew_if_due(session, &self.planning)?;
        let (done, given_up, running) =
            (session.done, session.given_up, session.state.replay.open.len());
        (session.observer)(Update::Progress { done, running, given_up });
        Ok(())
    }

    fn hear(&mut self, change: Change) -> Result<()> {
        if let Change::Ended(job, exit) = &change {
            self.promises.has_news = true;
            if *exit != Exit::SUCCESS {
                failures::judge(self.session, *job)?;
            }
            self.ahead.iter_mut().for_each(|ahead| ahead.reconsider(self.session, *job));
        }
        if self.ahead.is_some() { Ok(()) } else { self.planning.hear(self.session, change) }
    }
}

//! Finds a field's values on new pages, or nothing where the evidence is weak or divided.

use foldhash::{HashMap, HashSet};

use super::profile::{self, Known, Profile};
use super::reading::{Cut, Reading, Wanted};
use super::view::{Handle, Sort, View};

/// The least score of a value that is proposed.
const LEAST: f32 = 0.45;
/// A list is right only if it has every value and no other, which takes more evidence.
const LEAST_OF_A_LIST: f32 = 0.75;
/// That is waived if no other list has this much of its score.
const UNRIVALLED: f32 = 0.5;
/// The least score of a list whose old values no name gave exactly.
const LEAST_OF_A_PICKED_LIST: f32 = 1.0;
/// The most that another value may have of its score. Lists that differ in one value always score
/// alike, and so do the versions of a value that is known.
const RIVAL: f32 = 0.85;
const CLOSE_RIVAL: f32 = 0.95;
/// What the same value on the same page is worth, beside a name.
const SAME_VALUE: f32 = 1.2;

/// A new page or row, with the index of the old one that shows the same thing.
pub struct New<'p> {
    pub view: View<'p>,
    pub twin: Option<usize>,
}

pub struct Guess {
    /// For each new page. It is empty where there is none, or no telling.
    pub values: Vec<Vec<String>>,
    pub score: f32,
    /// Whether every page that was there before has its old value.
    pub is_unchanged: bool,
    /// Whether the values have the label that they had.
    pub is_labelled: bool,
}

/// One name's reading of one new page.
struct Candidate<'v> {
    handle: &'v Handle,
    reading: Reading<'v>,
    id: String,
    score: f32,
}

/// What a name gave on the pages that are both old and new.
#[derive(Default)]
struct Proof {
    /// From 0 to 1.
    strength: f32,
    cut: Option<Cut>,
    /// Whether it gives values that the old pages had too, as something else.
    is_of_another: bool,
}

/// A guess for each field. No two get the same values, unless they had the same before.
pub fn all(fields: &[Known], old: &[View], new: &[New]) -> Vec<Option<Guess>> {
    let guesses: Vec<_> = fields.iter().map(|field| one(field, old, new)).collect();
    let is_beaten = |index: usize, guess: &Guess| {
        guesses.iter().enumerate().any(|(other, rival)| {
            let is_better =
                |rival: &Guess| rival.values == guess.values && rival.score >= guess.score;
            fields[other].values != fields[index].values && rival.as_ref().is_some_and(is_better)
        })
    };
    let beaten = guesses
        .iter()
        .enumerate()
        .map(|(at, own)| own.as_ref().is_some_and(|own| is_beaten(at, own)));
    let beaten: Vec<_> = beaten.collect();
    guesses.into_iter().zip(beaten).map(|(guess, is_beaten)| guess.filter(|_| !is_beaten)).collect()
}

fn one(field: &Known, old: &[View], new: &[New]) -> Option<Guess> {
    let profile = Profile::new(field, old)?;
    let proofs = proofs(&profile, old, new);
    let pages: Vec<_> = new.iter().map(|new| candidates(&profile, &proofs, &new.view)).collect();
    let totals: Vec<_> = pages.iter().map(|candidates| totals(candidates)).collect();

    // The name whose values have the most support on all pages, and of those the best by itself.
    let mut names: HashMap<&str, (f32, f32)> = HashMap::default();
    for (candidates, totals) in pages.iter().zip(&totals) {
        for candidate in candidates {
            let (total, own) = names.entry(&candidate.handle.name).or_default();
            *total += totals[&*candidate.id];
            *own += candidate.score;
        }
    }
    let rank = |(total, own): (f32, f32)| total + own / 100.0;
    let (&name, _) =
        names.iter().max_by(|a, b| rank(*a.1).total_cmp(&rank(*b.1)).then(b.0.cmp(a.0)))?;

    let mut guess = Guess { values: Vec::new(), score: 0.0, is_unchanged: true, is_labelled: true };
    let (mut rivals, mut count) = (0.0, 0.0);
    for ((candidates, totals), new) in pages.iter().zip(&totals).zip(new) {
        // Where a site words one headline in two ways, or crops one picture, either is its value.
        let rival_of = |id: &str| {
            totals
                .iter()
                .filter(|(own, _)| **own != id && !profile.is_version(own, id))
                .map(|(_, &total)| total)
                .fold(0.0, f32::max)
        };
        // A page that lacks the name may be of another layout, and must then be clear by itself.
        let is_clear = |own: &&Candidate| {
            totals[&*own.id] > 2.0 * LEAST && rival_of(&own.id) < 0.7 * totals[&*own.id]
        };
        let best = || candidates.iter().max_by(|a, b| a.score.total_cmp(&b.score)).filter(is_clear);
        let chosen = candidates.iter().find(|own| own.handle.name == name).or_else(best);
        if let Some(chosen) = chosen {
            guess.score += totals[&*chosen.id];
            rivals += rival_of(&chosen.id);
            count += 1.0;
            guess.is_labelled &= candidates.iter().any(|own| {
                let record = profile.records.get(&*own.handle.name);
                own.id == chosen.id
                    && own.handle.sort == Sort::Label
                    && record.is_some_and(|record| record.fit > 0.9)
            });
        }
        if let Some(wanted) = new.twin.and_then(|twin| profile.wanted[twin].as_ref()) {
            guess.is_unchanged &= chosen.is_some_and(|chosen| chosen.id == wanted.id);
        }
        guess.values.push(chosen.map(|chosen| chosen.reading.texts()).unwrap_or_default());
    }
    let is_list = profile.form.is_list;
    let strength = proofs.get(name).map_or(0.0, |proof| proof.strength);
    let is_divided =
        rivals > guess.score * if is_list || strength > 0.1 { CLOSE_RIVAL } else { RIVAL };
    // The score of prose is its share of the article, which is no greater for having no rival.
    let is_alone = rivals < UNRIVALLED * guess.score && !profile.is_prose;
    guess.score /= count;
    // If no name gave the old list, it was picked by a rule that cannot be seen. One stray value is
    // an exception, and no rule.
    let is_picked = is_list
        && strength < 0.9
        && profile.records.values().all(|record| record.fit < 0.85)
        && (profile.strays > 1 || guess.score < LEAST_OF_A_PICKED_LIST);
    let is_weak = guess.score < if is_list && !is_alone { LEAST_OF_A_LIST } else { LEAST };
    (!is_weak && !is_divided && !is_picked).then_some(guess)
}

fn proofs<'v>(profile: &Profile, old: &[View], new: &'v [New]) -> HashMap<&'v str, Proof> {
    let form = profile.form;
    let twins = new.iter().filter_map(|new| {
        let twin = new.twin?;
        Some((&new.view, &old[twin], profile.wanted[twin].as_ref()?))
    });
    let twins: Vec<_> = twins.collect();
    // For each name: the nearness so far, the values that it has found, and those of another field.
    let mut found: HashMap<&str, (Proof, Vec<&Wanted>, usize)> = HashMap::default();
    for &(view, before, wanted) in &twins {
        let is_short = |key: &&str| key.len() < 500;
        let old_keys: HashSet<_> =
            (0..before.spots.len()).map(|spot| before.key(spot)).filter(is_short).collect();
        for handle in &view.handles {
            let reading = Reading::new(view, handle, form, None);
            let mut nearness =
                reading.as_ref().map_or(0.0, |reading| reading.nearness(wanted, form));
            // Where the field has always been the whole text, a longer text is its new value.
            let record = profile.records.get(&*handle.name);
            let was_whole = record.is_some_and(|record| record.fit > 0.9);
            let cut = wanted.cut_in(view, handle).filter(|_| nearness < 1.0 && !form.is_list);
            if cut.is_some() {
                nearness = nearness.max(0.65);
            }
            let is_old = |reading: &Reading| {
                reading.keys().all(|key| is_short(&key) && old_keys.contains(key))
            };
            let is_of_another = nearness == 0.0 && reading.as_ref().is_some_and(is_old);
            if nearness > 0.0 || is_of_another {
                let (proof, values, others) = found.entry(&handle.name).or_default();
                proof.strength += nearness / twins.len() as f32;
                proof.cut = proof.cut.take().or(cut.filter(|_| !was_whole));
                values.extend((nearness > 0.0).then_some(wanted));
                *others += usize::from(is_of_another);
            }
        }
    }
    let conclude = |(proof, values, others): (Proof, Vec<&Wanted>, usize)| Proof {
        strength: proof.strength.powi(2).max(proof.strength - 0.1)
            * profile.rarity(values.into_iter()),
        is_of_another: 2 * others > twins.len(),
        ..proof
    };
    found.into_iter().map(|(name, found)| (name, conclude(found))).collect()
}

fn candidates<'v>(
    profile: &Profile,
    proofs: &HashMap<&str, Proof>,
    view: &'v View,
) -> Vec<Candidate<'v>> {
    let form = profile.form;
    let article = profile.is_prose.then(|| profile::article(view));
    let candidate = |handle: &'v Handle| {
        let record = profile.records.get(&*handle.name);
        let proof = proofs.get(&*handle.name);
        let fit = record.map_or(0.0, |record| record.fit);
        let strength = proof.map_or(0.0, |proof| proof.strength);
        let meaning = profile.meaning(handle);
        if fit < 0.4 && meaning < 0.2 && strength < 0.1 && article.is_none() {
            return None;
        }
        let cut = proof.and_then(|proof| proof.cut.as_ref());
        let cut = cut.or(record.and_then(|record| record.cut.as_ref()));
        let reading = Reading::new(view, handle, form, cut)?;
        let shape = profile.shape(view, &reading);
        if shape < 0.05 && strength < 0.1 {
            return None;
        }

        let mut by_name = match record {
            Some(_) if fit >= 0.4 => fit * (0.75 + 0.35 * meaning),
            // The old pages had this name, for something else.
            Some(_) => 0.45 * meaning,
            None => 0.8 * meaning,
        };
        // The first of many is seldom what a page is about.
        let is_crowded = !form.is_list
            && handle.spots.iter().skip(3).any(|&spot| view.key(spot) != view.key(handle.spots[0]));
        if is_crowded && handle.sort != Sort::Thing && handle.sort != Sort::Article {
            by_name *= 0.7;
        }
        if proof.is_some_and(|proof| proof.is_of_another) && fit < 0.4 {
            by_name *= 0.4;
        }
        let trust = handle.trust();
        let mut score =
            trust * by_name * shape + SAME_VALUE * strength * (0.6 + 0.4 * trust.min(1.0));
        if let Some(lines) = article.as_ref().filter(|_| shape > 0.3 && handle.sort != Sort::Tag) {
            // What is nested among the paragraphs is more often a box or a quote than one of them.
            let is_nested = handle.sort == Sort::Within && !handle.name.contains(" > ");
            let share = profile::share_of_article(lines, reading.keys());
            score = 0.3 * score + share.powi(3) * if is_nested { 0.88 } else { 1.0 };
        }
        if profile.is_other(handle, &reading) || profile.is_plainer(handle) {
            score *= if fit >= 0.4 { 0.6 } else { 0.25 };
        }
        // Paragraphs stay paragraphs, and do not take in the headings or boxes among them.
        if profile.is_prose && profile.is_of_paragraphs && !reading.is_of_paragraphs() {
            score *= 0.8;
        }
        if reading.is_cut {
            score *= 0.9;
        }
        (score > 0.05).then(|| Candidate { handle, id: reading.id(), reading, score })
    };
    let evidence = |name: &str| {
        profile.records.get(name).map_or(0.0, |record| record.fit)
            + proofs.get(name).map_or(0.0, |proof| proof.strength)
    };
    // Steps keep their headings, unless the old values left them out.
    let is_read_as_before = |handle: &&Handle| {
        handle.steps().is_none_or(|headed| {
            let was_bare = evidence(&format!("{headed}/text")) > evidence(headed);
            was_bare != (handle.name == headed)
        })
    };
    view.handles.iter().filter(is_read_as_before).filter_map(candidate).collect()
}

/// The score of each value: that of its best place, and less and less of each further one, since
/// the places in a page are not independent.
fn totals<'c>(candidates: &'c [Candidate]) -> HashMap<&'c str, f32> {
    let mut places: HashMap<&str, HashMap<usize, f32>> = HashMap::default();
    for candidate in candidates {
        let best =
            places.entry(&candidate.id).or_default().entry(candidate.reading.place()).or_default();
        *best = best.max(candidate.score);
    }
    let total = |places: HashMap<usize, f32>| {
        let mut scores: Vec<_> = places.into_values().collect();
        scores.sort_by(|a, b| b.total_cmp(a));
        scores.iter().zip([1.0, 0.2, 0.08, 0.04]).map(|(score, weight)| score * weight).sum()
    };
    places.into_iter().map(|(id, places)| (id, total(places))).collect()
}

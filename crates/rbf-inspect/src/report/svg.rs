//! Just enough SVG for charts. All text that enters a page passes through [`escaped`].

use crate::{place_digits, rounded};

const LEFT: f64 = 58.0;
const BOTTOM: f64 = 40.0;
const EDGE: f64 = 12.0;

/// The text escaped for HTML, and cut to `most` characters.
pub fn escaped(text: &str, most: usize) -> String {
    let kept = text.chars().take(most).map(|c| {
        if "<>&\"'".contains(c) {
            format!("&#{};", u32::from(c))
        } else if c.is_control() {
            " ".into()
        } else {
            c.into()
        }
    });
    kept.chain(text.chars().nth(most).map(|_| "…".into())).collect()
}

/// One axis: its label and the values at its two ends.
#[derive(Clone, Copy)]
pub struct Axis<'a> {
    pub label: &'a str,
    pub range: [f64; 2],
}

impl<'a> Axis<'a> {
    /// An axis over the range, widened on each side by the share `margin` of it. The axis is never empty.
    pub fn over(label: &'a str, [low, high]: [f64; 2], margin: f64) -> Self {
        // Ticks within a narrower range could not be told apart.
        let is_wide = high - low > 1e-13 * low.abs().max(1e-290);
        let room = if is_wide { margin * (high - low) } else { low.abs().max(1.0) * 0.1 };
        Self { label, range: [low - room, high + room] }
    }

    fn share(&self, value: f64) -> f64 {
        ((value - self.range[0]) / (self.range[1] - self.range[0])).clamp(-50.0, 50.0)
    }

    /// Round values in the range: about `most`, and at least three.
    fn ticks(&self, most: f64) -> Vec<(f64, String)> {
        let [low, high] = self.range;
        let power = 10f64.powf((high - low).log10().floor());
        let ticks = |step: f64| {
            let values = (0..20)
                .map(|n| ((low / step).ceil() + f64::from(n)) * step)
                .take_while(|&tick| tick <= high);
            values.map(|tick| (tick, rounded(tick, place_digits(tick, step)))).collect::<Vec<_>>()
        };
        let all = [0.1, 0.2, 0.25, 0.5, 1.0, 2.0, 2.5, 5.0].map(|times| ticks(times * power));
        let enough = || all.iter().filter(|ticks| ticks.len() >= 3);
        enough()
            .find(|ticks| ticks.len() as f64 <= most)
            .or(enough().next_back())
            .cloned()
            .unwrap_or_default()
    }
}

pub struct Chart<'a> {
    size: [f64; 2],
    x: Axis<'a>,
    y: Axis<'a>,
    marks: String,
}

impl<'a> Chart<'a> {
    pub fn new(size: [f64; 2], x: Axis<'a>, y: Axis<'a>) -> Self {
        Self { size, x, y, marks: String::new() }
    }

    fn inner(&self) -> [f64; 2] {
        [self.size[0] - LEFT - EDGE, self.size[1] - BOTTOM - EDGE]
    }

    fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.x.share(x) * self.inner()[0], (1.0 - self.y.share(y)) * self.inner()[1]]
    }

    fn path(
        &mut self,
        class: &str,
        points: impl IntoIterator<Item = [f64; 2]>,
        step: fn(usize, f64, f64) -> String,
    ) {
        let places = points
            .into_iter()
            .map(|point| self.place(point))
            .filter(|place| place.iter().all(|x| x.is_finite()));
        let steps: String = places.enumerate().map(|(index, [x, y])| step(index, x, y)).collect();
        self.marks += &format!("<path class='{class}' d='{steps}'/>");
    }

    pub fn dots(&mut self, class: &str, points: impl IntoIterator<Item = [f64; 2]>) {
        let points: Vec<_> = points.into_iter().collect();
        let class = if points.len() < 200 { format!("{class} few") } else { class.into() };
        self.path(&class, points, |_, x, y| format!("M{x:.1} {y:.1}h0"));
    }

    pub fn line(&mut self, class: &str, points: impl IntoIterator<Item = [f64; 2]>) {
        self.path(class, points, |index, x, y| {
            format!("{}{x:.1} {y:.1}", if index == 0 { 'M' } else { 'L' })
        });
    }

    /// The area between two lines.
    pub fn band(&mut self, [low, high]: [Vec<[f64; 2]>; 2]) {
        if !low.is_empty() {
            self.line("band", low.into_iter().chain(high.into_iter().rev()));
        }
    }

    /// A rectangle between two corners.
    pub fn patch(&mut self, from: [f64; 2], to: [f64; 2], color: &str) {
        let ([left, bottom], [right, top]) = (self.place(from), self.place(to));
        let (width, height) = (right - left + 0.4, bottom - top + 0.4);
        self.marks += &format!(
            "<path fill='{color}' d='M{left:.1} {top:.1}h{width:.1}v{height:.1}h-{width:.1}z'/>"
        );
    }

    pub fn finish(self) -> String {
        let ([width, height], [across, down]) = (self.size, self.inner());
        let mut frame = String::new();
        for (tick, label) in self.x.ticks(across / 60.0) {
            let x = LEFT + self.place([tick, 0.0])[0];
            frame += &format!(
                "<path class='grid' d='M{x:.1} {EDGE}v{down}'/><text x='{x:.1}' y='{}' text-anchor='middle'>{label}</text>",
                EDGE + down + 15.0
            );
        }
        for (tick, label) in self.y.ticks(down / 32.0) {
            let y = EDGE + self.place([0.0, tick])[1];
            frame += &format!(
                "<path class='grid' d='M{LEFT} {y:.1}h{across}'/><text x='{}' y='{:.1}' text-anchor='end'>{label}</text>",
                LEFT - 5.0,
                y + 4.0
            );
        }
        let (x_label, y_label, marks) =
            (escaped(self.x.label, 36), escaped(self.y.label, 30), self.marks);
        format!(
            "<svg role='img' aria-label='{y_label} against {x_label}' viewBox='0 0 {width} {height}' width='{width}'>{frame}\
             <svg x='{LEFT}' y='{EDGE}' width='{across}' height='{down}'>{marks}</svg>\
             <text class='axis' x='{}' y='{}' text-anchor='middle'>{x_label}</text>\
             <text class='axis' transform='translate(12 {}) rotate(-90)' text-anchor='middle'>{y_label}</text></svg>",
            LEFT + across / 2.0,
            height - 6.0,
            EDGE + down / 2.0,
        )
    }
}

/// From pale to deep blue-green, for a share from 0 to 1.
pub fn shade(share: f64) -> String {
    const STOPS: [[f64; 3]; 3] =
        [[255.0, 250.0, 220.0], [150.0, 215.0, 190.0], [70.0, 150.0, 205.0]];
    let position = 2.0 * share.clamp(0.0, 1.0);
    let stop = (position as usize).min(1);
    let [red, green, blue] = [0, 1, 2].map(|c| {
        (STOPS[stop][c] + (position - stop as f64) * (STOPS[stop + 1][c] - STOPS[stop][c])) as u8
    });
    format!("#{red:02x}{green:02x}{blue:02x}")
}

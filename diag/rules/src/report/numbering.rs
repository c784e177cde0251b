//! Finding a driver's devices among those that programs see, to give them the same numbers.

use picocl_diag_model::run::Platform;
use std::collections::{HashMap, VecDeque};

/// For each device of each of a driver's `own` platforms, its `PLATFORM:DEVICE` among the `listed`.
pub fn of(own: &[Platform], listed: &[Platform]) -> Vec<Vec<Option<String>>> {
    let mut numbers = Vec::new();
    for (platform, place) in own.iter().zip(places(own, listed)) {
        let Some(place) = place else {
            numbers.push(vec![None; platform.devices.len()]);
            continue;
        };
        let devices = device_places(platform, &listed[place]).into_iter();
        numbers.push(devices.map(|device| Some(format!("{place}:{}", device?))).collect());
    }
    numbers
}

/// Where each platform is listed. One driver may have several of one name, so those that have the
/// same devices are paired first, and no place is given twice.
fn places(own: &[Platform], listed: &[Platform]) -> Vec<Option<usize>> {
    let mut places = vec![None; own.len()];
    let mut is_taken = vec![false; listed.len()];
    for needs_same_devices in [true, false] {
        for (platform, place) in own.iter().zip(&mut places).filter(|(_, place)| place.is_none()) {
            *place = listed.iter().zip(&is_taken).position(|(other, is_taken)| {
                !is_taken
                    && other.is_like(platform)
                    && (!needs_same_devices || names(other).eq(names(platform)))
            });
            if let Some(place) = *place {
                is_taken[place] = true;
            }
        }
    }
    places
}

/// Where each device is on the listed platform, which may lack some or have them in another order.
fn device_places(own: &Platform, listed: &Platform) -> Vec<Option<usize>> {
    let mut by_name: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for (place, name) in names(listed).enumerate() {
        by_name.entry(name).or_default().push_back(place);
    }
    let mut places: Vec<_> = names(own).map(|name| by_name.get_mut(name)?.pop_front()).collect();
    // A layer may rename a device, so the rest are paired in their order.
    let mut rest: Vec<_> = by_name.into_values().flatten().collect();
    rest.sort_unstable();
    for (place, free) in places.iter_mut().filter(|place| place.is_none()).zip(rest) {
        *place = Some(free);
    }
    places
}

fn names(platform: &Platform) -> impl Iterator<Item = &str> {
    platform.devices.iter().map(|device| device.name.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;
    use picocl_diag_model::run::Device;

    /// Each text is a platform's name, and then its devices'.
    fn numbers(own: &[&str], listed: &[&str]) -> String {
        let platform = |text: &&str| {
            let mut names = text.split(' ').map(String::from);
            let name = names.next().unwrap();
            let devices = names.map(|name| Device { name, ..Device::default() }).collect();
            Platform { name, devices, ..Platform::default() }
        };
        let [own, listed] = [own, listed].map(|all| all.iter().map(platform).collect::<Vec<_>>());
        let numbers = of(&own, &listed).into_iter().flatten();
        numbers.map(|number| number.unwrap_or("-".into())).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_device_has_the_number_that_programs_see() {
        assert_eq!(numbers(&["P a a"], &["Q", "P a a"]), "1:0 1:1");
        assert_eq!(numbers(&["P a"], &["P a", "P a"]), "0:0");
        assert_eq!(numbers(&["P a", "P a"], &["P a", "P a"]), "0:0 1:0");
        assert_eq!(numbers(&["P a", "P b c"], &["P b c", "P a"]), "1:0 0:0 0:1");
        assert_eq!(numbers(&["P a b"], &["P renamed b"]), "0:0 0:1");
    }

    #[test]
    fn a_device_that_programs_miss_has_none() {
        assert_eq!(numbers(&["P a"], &["Q a"]), "-");
        assert_eq!(numbers(&["P a b"], &["P b"]), "- 0:0");
        assert_eq!(numbers(&["P a", "P b"], &["P b"]), "- 0:0");
    }
}

//! Making a report fit to publish.

use super::Report;
use crate::facts;
use crate::redact::Redactor;
use crate::text::shown;

impl Report {
    /// Replaces the names of the account, the host and private directories in every field.
    /// `host` adds the paths in its variables to those that are known to be whole.
    pub fn anonymise(&mut self, host: &facts::Host) {
        let mut redactor = Redactor::new(&[&self.host.user], &[&self.host.name]);
        for path in host.variables.values().flat_map(std::env::split_paths) {
            redactor.learn_path(&shown(path));
        }
        for path in self.paths() {
            redactor.learn_path(path);
        }
        // A subject that starts like a path is one.
        for finding in &self.findings {
            redactor.learn_path(&finding.subject);
        }
        for device in &self.devices {
            redactor.learn_product(&device.name);
            redactor.learn_product(&device.vendor);
        }
        for platform in self.drivers.iter().flat_map(|driver| &driver.platforms) {
            redactor.learn_product(&platform.name);
            redactor.learn_product(&platform.vendor);
        }

        self.host.user = redactor.name(&self.host.user);
        self.host.name = redactor.name(&self.host.name);
        for path in self.paths() {
            *path = redactor.path(path);
        }
        for text in self.free_text() {
            *text = text.lines().map(|line| redactor.line(line)).collect::<Vec<_>>().join("\n");
        }
    }

    /// The fields that hold one path each.
    fn paths(&mut self) -> Vec<&mut String> {
        let mut paths: Vec<_> = self.host.image.iter_mut().collect();
        if let Some(loader) = &mut self.loader {
            paths.push(&mut loader.path);
            paths.extend(&mut loader.shadows);
        }
        paths.extend(self.registrations.iter_mut().filter_map(|entry| entry.library.as_mut()));
        paths.extend(self.drivers.iter_mut().map(|driver| &mut driver.library));
        paths.extend(self.devices.iter_mut().map(|device| &mut device.driver));
        paths
    }

    /// The fields that may mention paths and names.
    fn free_text(&mut self) -> Vec<&mut String> {
        let mut texts = vec![&mut self.host.kernel];
        texts.extend(self.registrations.iter_mut().map(|entry| &mut entry.source));
        texts.extend(self.drivers.iter_mut().filter_map(|driver| driver.reason.as_mut()));
        for device in &mut self.devices {
            texts.push(&mut device.driver_version);
            texts.extend(&mut device.reason);
            texts.extend(device.tests.iter_mut().filter_map(|test| test.reason.as_mut()));
        }
        for finding in &mut self.findings {
            texts.extend([&mut finding.subject, &mut finding.message, &mut finding.fix]);
            texts.extend(&mut finding.evidence);
            texts.extend(&mut finding.commands);
        }
        texts
    }
}

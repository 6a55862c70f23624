const each = (program: string, verbs: string) => verbs.split(' ').map((verb) => `${program} ${verb}`);

const FORMAT = [
  'Format-Volume',
  'newfs_apfs',
  'newfs_hfs',
  'newfs_msdos',
  'newfs_exfat',
  ...each('diskutil', 'eraseDisk eraseVolume reformat zeroDisk randomDisk secureErase'),
  'diskutil apfs eraseVolume',
];
const PARTITION = [
  ...'Clear-Disk Initialize-Disk New-Partition Remove-Partition Resize-Partition'.split(' '),
  ...each('diskutil', 'partitionDisk splitPartition mergePartitions resizeVolume'),
  ...each('diskutil apfs', 'deleteContainer deleteVolume resizeContainer'),
];
const ELEVATE = ['Start-Process -Verb RunAs', 'Start-Process -Verb RunAsUser', 'gsudo'];
const ADD_USER = ['New-LocalUser', 'sysadminctl -addUser'];
const FIREWALL = [
  ...['New', 'Set', 'Remove', 'Enable', 'Disable'].map((verb) => `${verb}-NetFirewallRule`),
  'Set-NetFirewallProfile',
  'pfctl',
  'socketfilterfw',
];

/**
 * What Windows and macOS call the programs of the default blocklist. The twins follow from a name instead of being
 * listed beside it, so a stored copy of that list gains them, and taking a name out frees its twins too.
 */
const TWINS = new Map<string, readonly string[]>([
  ['format', FORMAT],
  ['mkfs', FORMAT],
  ['diskpart', PARTITION],
  ['fdisk', PARTITION],
  ['parted', PARTITION],
  ['mount', ['Mount-DiskImage', 'mountvol', ...each('diskutil', 'mount mountDisk')]],
  ['umount', ['Dismount-DiskImage', ...each('diskutil', 'unmount unmountDisk umount umountDisk')]],
  ['sudo', ELEVATE],
  ['runas', ELEVATE],
  ['shutdown', ['Stop-Computer', 'Restart-Computer']],
  ['poweroff', ['Stop-Computer']],
  ['reboot', ['Restart-Computer', 'launchctl reboot']],
  ['adduser', ADD_USER],
  ['useradd', ADD_USER],
  ['passwd', ['Set-LocalUser -Password', 'sysadminctl -resetPasswordFor']],
  ['usermod', ['Set-LocalUser', 'Add-LocalGroupMember', 'dseditgroup -o edit']],
  ['groupadd', ['New-LocalGroup', 'dseditgroup -o create']],
  ['firewall', FIREWALL],
  ['iptables', FIREWALL],
  ['sc', ['New-Service', 'Set-Service', 'Remove-Service']],
]);

export const nativeTwins = (blockedName: string): readonly string[] => TWINS.get(blockedName.toLowerCase()) ?? [];

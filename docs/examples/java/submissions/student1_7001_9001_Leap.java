import java.util.Scanner;

public class Leap {
    static boolean isLeap(int year) {
        return year % 400 == 0 || (year % 4 == 0 && year % 100 != 0);
    }

    public static void main(String[] args) {
        int year = new Scanner(System.in).nextInt();
        System.out.println(year + (isLeap(year) ? " is" : " is not") + " a leap year");
    }
}
